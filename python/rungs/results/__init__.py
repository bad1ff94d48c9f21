"""Reading and pairing the rows of sgemm-bench's CSV files. It needs nothing but Python."""
