package io.weft.protocol.report;

/**
 * How far one attempt of a task has got with its standard input.
 *
 * @param open whether the attempt runs and takes input
 * @param received how many bytes its node has taken, which is the offset of the next write
 * @param consumed how many of those the task has read
 */
public record StdinReport(int attempt, boolean open, long received, long consumed) {}
