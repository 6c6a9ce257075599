"""Where a table lies among titles, further tables, footnotes and totals."""
