-- An explorer session. Users keep these files: a change needs a new user_version and a migration.
PRAGMA application_id = 1215653189; -- "HueE"
PRAGMA user_version = 1;

CREATE TABLE session (
    id INTEGER PRIMARY KEY CHECK (id = 1),
    paths TEXT NOT NULL, -- JSON: the files and folders that were opened
    reading TEXT NOT NULL, -- JSON: the reading options that were given
    applied INTEGER NOT NULL DEFAULT 0, -- how many steps hold; the rest were undone
    author TEXT NOT NULL DEFAULT '', -- the page that wrote last
    serial INTEGER NOT NULL DEFAULT 0, -- which of that page's writes it was
    link TEXT -- JSON: host, port and secret, until the server stops cleanly
);
CREATE TABLE steps (
    position INTEGER PRIMARY KEY, -- from 0
    step TEXT NOT NULL -- JSON: a Step of requests.py
);
CREATE TABLE uploads (
    id TEXT PRIMARY KEY, -- also its file's name in uploads/
    name TEXT NOT NULL
);
