package io.weft.protocol.report;

import io.weft.protocol.Blob;
import java.util.Map;

/** The content of files, by their names. */
public record FilesReport(Map<String, Blob> files) {}
