"""Columns that the tables of several sections share."""

from reportgen.document import Column

TERM = Column("term_name", "Term", link="url")
SOURCE = Column("source", "Source")
P_VALUE = Column("p_value", "p", "p", log10="log10_p_value")
ADJUSTED_P = Column("adjusted_p_value", "Adjusted p", "p", log10="log10_adjusted_p_value")

# Of exported tables.
TERM_KEYS = ["source", "term_id", "term_name"]
COUNT_KEYS = ["overlap", "list_size", "term_size", "background_size", "fold_enrichment"]
P_KEYS = ["p_value", "adjusted_p_value", "log10_p_value"]
