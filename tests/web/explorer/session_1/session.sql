-- A version-1 session with every kind of step. Never edit this folder: users have such files.
PRAGMA application_id = 1215653189;
PRAGMA user_version = 1;

CREATE TABLE session (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    paths TEXT NOT NULL,
    reading TEXT NOT NULL,
    applied INTEGER NOT NULL DEFAULT 0,
    author TEXT NOT NULL DEFAULT '',
    serial INTEGER NOT NULL DEFAULT 0,
    link TEXT
);
CREATE TABLE steps (
    position INTEGER PRIMARY KEY,
    step TEXT NOT NULL
);
CREATE TABLE uploads (
    id TEXT PRIMARY KEY,
    name TEXT NOT NULL
);

INSERT INTO session VALUES (1, '[]', '{}', 10, '8899aabbccddeeff', 12, NULL);
INSERT INTO uploads VALUES ('0123456789abcdef.png', 'leaf.png');
INSERT INTO steps VALUES
    (0, '{"image": "0123456789abcdef.png"}'),
    (1, '{"colors": {"method": "auto", "space": null, "count": null, "fitted_on": "0123456789abcdef.png", "fit_id": "00112233aabbccdd", "edits": [{"action": "merge", "labels": [2, 3], "name": null}, {"action": "rename", "labels": [3], "name": "l\u00e9sion"}]}}'),
    (2, '{"mode": "regions", "objects": null}'),
    (3, '{"n_regions": 2}'),
    (4, '{"mode": "select", "objects": null}'),
    (5, '{"clicks": []}'),
    (6, '{"click": {"image": "0123456789abcdef.png", "x": 130, "y": 50, "inside": true}}'),
    (7, '{"mode": "teach", "objects": null}'),
    (8, '{"strokes": [], "teaching": {"classes": [{"id": 1, "name": "ground"}, {"id": 2, "name": "leaf"}, {"id": 3, "name": "l\u00e9sion"}], "base": {"method": "auto", "space": null, "count": null, "fitted_on": "0123456789abcdef.png", "fit_id": "00112233aabbccdd", "edits": [{"action": "merge", "labels": [2, 3], "name": null}, {"action": "rename", "labels": [3], "name": "l\u00e9sion"}]}, "n_base": 3, "light": "steady"}}'),
    (9, '{"stroke": {"image": "0123456789abcdef.png", "class_id": 2, "radius": 2.5, "points": [[120, 20], [140.5, 80]]}}'),
    (10, '{"objects": {"classes": ["l\u00e9sion"], "split": false, "fill_holes": true, "min_area": null}}');
