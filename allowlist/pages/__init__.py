"""From an address to saved text: which addresses may be fetched, the fetch itself, and the formats that Dig reads."""
