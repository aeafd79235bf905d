"""The SQL store, on SQLite or PostgreSQL, and the exports of its logs."""
