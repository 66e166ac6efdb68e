package io.weft.protocol.report;

/**
 * A zip of what a task has left, among the uploads.
 *
 * @param folder where it is unpacked, relative to the working directory
 * @param only the one file or folder to take from it, or empty for all
 */
public record SavedFiles(String sha256, String folder, String only) {}
