package io.weft.protocol.report;

/**
 * A blob that holds a task's outputs or checkpoint as a zip.
 *
 * @param folder where the zip is unpacked, relative to the working directory
 * @param only the one file or folder to take from the zip, or empty for all
 */
public record SavedFiles(String sha256, String folder, String only) {}
