"""What several exporters share: resampled motion, rigs, tables, text and drawing."""
