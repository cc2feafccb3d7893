"""Reading a user's file, in three stages that `rows` connects.

1. `records` turns bytes into records.
2. `fields` gives each field of the records a role.
3. `samples` turns the fields into a sample.

If no field is found for a role, `candidates` asks the user. `report` says how the file was read.
"""
