"""From the bytes of a text file or a workbook, or from a DataFrame, to numbered rows of cells."""
