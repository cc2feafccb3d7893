"""Pure text in, spans out: normalising, phrases and answers."""
