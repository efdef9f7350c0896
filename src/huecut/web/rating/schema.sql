-- A rating study. Users keep these files: a change needs a new user_version and a migration.
PRAGMA application_id = 1215653187; -- "HueC"
PRAGMA user_version = 1;

CREATE TABLE study (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    title TEXT NOT NULL,
    secret TEXT NOT NULL, -- the unguessable part of the link
    huecut_version TEXT NOT NULL
);
CREATE TABLE methods (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL UNIQUE
);
CREATE TABLE images (
    id INTEGER PRIMARY KEY,
    name TEXT NOT NULL,
    photo BLOB NOT NULL -- PNG
);
CREATE TABLE results (
    image INTEGER NOT NULL REFERENCES images,
    method INTEGER NOT NULL REFERENCES methods,
    colors BLOB NOT NULL, -- PNG: each label in its mean colour
    borders BLOB NOT NULL, -- PNG: the labels' borders, transparent elsewhere
    PRIMARY KEY (image, method)
);
CREATE TABLE raters (
    id INTEGER PRIMARY KEY,
    key TEXT NOT NULL UNIQUE, -- the unguessable part of the rater's own link
    name TEXT NOT NULL UNIQUE COLLATE NOCASE
);
CREATE TABLE trials (
    rater INTEGER NOT NULL REFERENCES raters,
    position INTEGER NOT NULL, -- from 0, in the order shown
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
    voted_at TEXT NOT NULL DEFAULT CURRENT_TIMESTAMP, -- UTC
    PRIMARY KEY (rater, position),
    FOREIGN KEY (rater, position) REFERENCES trials
);
