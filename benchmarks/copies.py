"""Large stores, made quickly by copying the rows of small ones."""


def copy_rows(db, table, where, times, **changes):
    """Repeats rows `times` over; `changes` are SQL in which `n` counts the copies."""
    columns = db.column("SELECT name FROM pragma_table_info(?)", table)
    values = ", ".join(changes.get(name, name) for name in columns)
    copies = f"WITH RECURSIVE copies (n) AS (SELECT 1 UNION ALL SELECT n + 1 FROM copies WHERE n < {times})"
    db.run(f"INSERT INTO {table} {copies} SELECT {values} FROM copies, {table} WHERE {where}")


def copy_signed_case(db, times):
    """Case 1, with its field's row, assessment and audit trail."""
    with db.transaction():
        copy_rows(
            db,
            "cases",
            "id = 1",
            times,
            id="n + 1",
            name="'B-' || n",
            key="'b-' || n",
            patient="'P-' || n",
            state="'open'",
        )
        copy_rows(db, "fields", "id = 1", times, id="n + 1", case_id="n + 1")
        copy_rows(db, "assessments", "case_id = 1", times, case_id="n + 1")
        copy_rows(
            db,
            "audit",
            "id <= 3",
            times,
            id="NULL",
            case_name="'B-' || n",
            case_key="'b-' || n",
            case_id="n + 1",
        )
        db.run("UPDATE cases SET state = 'signed'")


def copy_library(db, times):
    """Every reference under other patients' names, with the first of its pictures."""
    step = f"(n * {db.value('SELECT max(id) FROM reference_fields')})"
    firsts = "(SELECT min(id) FROM reference_fields GROUP BY reference_id)"
    renamed = {name: f"{name} || '/' || {step}" for name in ("key", "patient")}
    with db.transaction():
        db.run("PRAGMA defer_foreign_keys = ON")
        copy_rows(db, "reference_measurements", f"field_id IN {firsts}", times, field_id=f"field_id + {step}")
        copy_rows(
            db,
            "reference_fields",
            f"id IN {firsts}",
            times,
            id=f"id + {step}",
            reference_id=f"reference_id + {step}",
        )
        copy_rows(db, "reference_cases", "1", times, id=f"id + {step}", **renamed)
