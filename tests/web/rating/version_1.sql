-- A study as huecut 0.1 wrote it, with scripted votes. Never edit this: users have such files.
PRAGMA application_id = 1215653187;
PRAGMA user_version = 1;

CREATE TABLE study (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    title TEXT NOT NULL,
    secret TEXT NOT NULL,
    huecut_version TEXT NOT NULL
);
CREATE TABLE methods (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);
CREATE TABLE images (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    photo BLOB NOT NULL
);
CREATE TABLE results (
    image INTEGER NOT NULL REFERENCES images,
    method INTEGER NOT NULL REFERENCES methods,
    colors BLOB NOT NULL,
    borders BLOB NOT NULL,
    PRIMARY KEY (image, method)
);
CREATE TABLE raters (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE,
    name TEXT NOT NULL UNIQUE COLLATE NOCASE
);
CREATE TABLE trials (
    rater INTEGER NOT NULL REFERENCES raters,
    position INTEGER NOT NULL,
    image INTEGER NOT NULL REFERENCES images,
    left_method INTEGER NOT NULL REFERENCES methods,
    right_method INTEGER NOT NULL REFERENCES methods,
    PRIMARY KEY (rater, position)
);
CREATE TABLE votes (
    rater INTEGER NOT NULL,
    position INTEGER NOT NULL,
    better TEXT NOT NULL CHECK (better IN ('left', 'right', 'comparable')),
    left_acceptable INTEGER NOT NULL CHECK (left_acceptable IN (0, 1)),
    right_acceptable INTEGER NOT NULL CHECK (right_acceptable IN (0, 1)),
    voted_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP,
    PRIMARY KEY (rater, position),
    FOREIGN KEY (rater, position) REFERENCES trials
);

INSERT INTO study VALUES (1, 'Old study', '00112233445566778899aabbccddeeff', '0.1.0');
INSERT INTO methods VALUES (1, 'hcpc'), (2, 'revbh');
INSERT INTO images VALUES (1, 'a.jpg', x'a0'), (2, 'b.jpg', x'b0');
INSERT INTO results VALUES
    (1, 1, x'a1', x'a2'), (1, 2, x'a3', x'a4'), (2, 1, x'b1', x'b2'), (2, 2, x'b3', x'b4');
INSERT INTO raters VALUES (1, 'aaaaaaaaaaaaaaaaaaaaaaaaaaaaaaaa', 'rater 1');
INSERT INTO trials VALUES (1, 0, 2, 2, 1), (1, 1, 1, 1, 2);
INSERT INTO votes VALUES (1, 0, 'right', 0, 1, '2027-01-02 12:00:00');
