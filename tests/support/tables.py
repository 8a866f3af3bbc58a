"""Looking for a text in every table, whatever features have added."""

from django.db import connection


def database_text():
    """Each table's whole content in lower case, by name. The search index's own tables are among them."""
    tables = {}
    with connection.cursor() as cursor:
        for table in connection.introspection.table_names():
            cursor.execute(f"SELECT * FROM {connection.ops.quote_name(table)}")
            cells = (cell for row in cursor.fetchall() for cell in row)
            texts = (bytes(c).decode(errors="replace") if isinstance(c, bytes | memoryview) else str(c) for c in cells)
            tables[table] = "\n".join(texts).lower()
    return tables


def tables_holding(*texts):
    return {table for table, content in database_text().items() if any(text.lower() in content for text in texts)}
