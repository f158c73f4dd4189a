"""What several exporters share: resampled motion, tables, text and drawing."""
