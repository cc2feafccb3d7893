"""The SQLite database: its migrations, and every line of SQL.

Queries share these table aliases, on which the column lists in `codec` and the conditions from `selection` rely:

    c  cells       i  run_results    l  labels     p  prompts    q  requests
    r  responses   s  samples        u  runs       v  opinions

`CROSS JOIN` is an inner join whose order SQLite keeps: the table on its left is the outer loop.
"""
