"""Format 1, as it was released."""

SCRIPT = """
    CREATE TABLE state (key TEXT PRIMARY KEY, value TEXT NOT NULL) WITHOUT ROWID;
    INSERT INTO state VALUES ('station id', json_quote(lower(hex(randomblob(16)))));
    CREATE TABLE commands (id TEXT PRIMARY KEY, at REAL NOT NULL, reply BLOB NOT NULL) WITHOUT ROWID;
    CREATE INDEX commands_at ON commands (at);

    CREATE TABLE cases (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        name TEXT NOT NULL UNIQUE COLLATE NOCASE,
        workflow TEXT NOT NULL,
        patient TEXT COLLATE NOCASE,
        created REAL NOT NULL,
        state TEXT NOT NULL DEFAULT 'open',
        simulated INTEGER NOT NULL DEFAULT 0,
        note TEXT,
        query TEXT,
        revision INTEGER NOT NULL DEFAULT 1,
        assessed INTEGER NOT NULL DEFAULT 0,
        suggestion TEXT,
        draft TEXT,
        diagnosis TEXT
    );
    CREATE INDEX cases_stale ON cases (id) WHERE assessed < revision;
    CREATE INDEX cases_state ON cases (state, workflow);
    CREATE INDEX cases_agreement ON cases (workflow, diagnosis, suggestion, simulated) WHERE state = 'signed';
    CREATE VIRTUAL TABLE cases_text USING fts5 (
        name, patient, diagnosis, note, content = 'cases', content_rowid = 'id', tokenize = 'trigram'
    );
    CREATE TRIGGER cases_text_insert AFTER INSERT ON cases BEGIN
        INSERT INTO cases_text (rowid, name, patient, diagnosis, note)
        VALUES (new.id, new.name, new.patient, new.diagnosis, new.note);
    END;
    CREATE TRIGGER cases_text_delete AFTER DELETE ON cases BEGIN
        INSERT INTO cases_text (cases_text, rowid, name, patient, diagnosis, note)
        VALUES ('delete', old.id, old.name, old.patient, old.diagnosis, old.note);
    END;
    CREATE TRIGGER cases_text_update AFTER UPDATE OF name, patient, diagnosis, note ON cases BEGIN
        INSERT INTO cases_text (cases_text, rowid, name, patient, diagnosis, note)
        VALUES ('delete', old.id, old.name, old.patient, old.diagnosis, old.note);
        INSERT INTO cases_text (rowid, name, patient, diagnosis, note)
        VALUES (new.id, new.name, new.patient, new.diagnosis, new.note);
    END;

    CREATE TABLE fields (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        number INTEGER NOT NULL,
        captured REAL NOT NULL,
        picture TEXT NOT NULL,
        flat_field TEXT,
        mpp REAL,
        width INTEGER NOT NULL,
        height INTEGER NOT NULL,
        source TEXT NOT NULL,
        objective TEXT,
        stage_um TEXT,
        notes TEXT NOT NULL,
        quality TEXT NOT NULL,
        overlaps TEXT NOT NULL,
        region TEXT,
        state TEXT NOT NULL DEFAULT 'captured',
        generation INTEGER NOT NULL DEFAULT 0,
        error TEXT,
        version TEXT,
        count INTEGER
    );
    CREATE INDEX fields_case ON fields (case_id);
    CREATE INDEX fields_picture ON fields (picture);
    CREATE INDEX fields_flat_field ON fields (flat_field) WHERE flat_field IS NOT NULL;
    CREATE INDEX fields_pending ON fields (state) WHERE state IN ('captured', 'segmented');
    CREATE TABLE results (
        field_id INTEGER NOT NULL REFERENCES fields ON DELETE CASCADE,
        kind TEXT NOT NULL,
        body BLOB NOT NULL,
        PRIMARY KEY (field_id, kind)
    );
    CREATE TABLE edits (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        field_id INTEGER NOT NULL,
        newest_field_id INTEGER NOT NULL,
        kind TEXT NOT NULL,
        point TEXT,
        value TEXT
    );
    CREATE INDEX edits_case ON edits (case_id);
    CREATE TABLE assessments (
        case_id INTEGER PRIMARY KEY REFERENCES cases ON DELETE CASCADE,
        body BLOB NOT NULL
    );
    CREATE TRIGGER signed_assessments_are_frozen BEFORE INSERT ON assessments
    WHEN (SELECT state FROM cases WHERE id = new.case_id) = 'signed'
    BEGIN SELECT RAISE (ABORT, 'a signed case keeps the suggestion that its signer saw'); END;
    CREATE TABLE signings (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        case_id INTEGER NOT NULL REFERENCES cases ON DELETE CASCADE,
        at REAL NOT NULL,
        user TEXT NOT NULL,
        diagnosis TEXT NOT NULL,
        reason TEXT
    );
    CREATE INDEX signings_case ON signings (case_id);

    CREATE TABLE audit (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        at REAL NOT NULL,
        case_name TEXT COLLATE NOCASE,
        user TEXT NOT NULL,
        via TEXT NOT NULL,
        action TEXT NOT NULL,
        detail TEXT NOT NULL
    );
    CREATE INDEX audit_case ON audit (case_name);
    CREATE TRIGGER audit_has_no_updates BEFORE UPDATE ON audit
    BEGIN SELECT RAISE (ABORT, 'the audit trail is append-only'); END;
    CREATE TRIGGER audit_has_no_deletions BEFORE DELETE ON audit
    BEGIN SELECT RAISE (ABORT, 'the audit trail is append-only'); END;

    CREATE TABLE released_pictures (picture TEXT PRIMARY KEY) WITHOUT ROWID;
    CREATE TABLE calibrations (
        camera TEXT NOT NULL,
        objective TEXT NOT NULL,
        mpp REAL,
        width INTEGER,
        flat_field TEXT,
        PRIMARY KEY (camera, objective)
    );
    CREATE TABLE arrivals (
        path BLOB NOT NULL,
        size INTEGER NOT NULL,
        mtime_ns INTEGER NOT NULL,
        state TEXT NOT NULL,
        case_id INTEGER,
        PRIMARY KEY (path, size, mtime_ns)
    ) WITHOUT ROWID;
    CREATE INDEX arrivals_state ON arrivals (state, mtime_ns);

    CREATE TABLE reference_cases (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        workflow TEXT NOT NULL,
        key TEXT NOT NULL,
        name TEXT NOT NULL,
        label TEXT NOT NULL,
        patient TEXT NOT NULL,
        case_id INTEGER REFERENCES cases,
        UNIQUE (workflow, key)
    );
    CREATE INDEX reference_cases_label ON reference_cases (workflow, label);
    CREATE INDEX reference_cases_case ON reference_cases (case_id) WHERE case_id IS NOT NULL;
    CREATE TABLE reference_fields (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        reference_id INTEGER NOT NULL REFERENCES reference_cases ON DELETE CASCADE,
        picture TEXT NOT NULL,
        flat_field TEXT,
        mpp REAL,
        selection TEXT NOT NULL
    );
    CREATE INDEX reference_fields_reference ON reference_fields (reference_id);
    CREATE INDEX reference_fields_picture ON reference_fields (picture);
    CREATE INDEX reference_fields_flat_field ON reference_fields (flat_field) WHERE flat_field IS NOT NULL;
    CREATE TABLE reference_measurements (
        field_id INTEGER NOT NULL REFERENCES reference_fields ON DELETE CASCADE,
        version TEXT NOT NULL,
        body BLOB NOT NULL,
        PRIMARY KEY (field_id, version)
    );
    CREATE TABLE models (
        id INTEGER PRIMARY KEY AUTOINCREMENT,
        workflow TEXT NOT NULL,
        method TEXT NOT NULL,
        version TEXT NOT NULL,
        trained REAL NOT NULL,
        library_revision INTEGER NOT NULL,
        cases INTEGER NOT NULL,
        labels_objects INTEGER NOT NULL,
        active INTEGER NOT NULL,
        balanced_accuracy REAL,
        beats_chance INTEGER,
        notes TEXT NOT NULL
    );
    CREATE TABLE model_parts (
        model_id INTEGER NOT NULL REFERENCES models ON DELETE CASCADE,
        kind TEXT NOT NULL,
        body BLOB NOT NULL,
        PRIMARY KEY (model_id, kind)
    );
"""
