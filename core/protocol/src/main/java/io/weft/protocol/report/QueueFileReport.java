package io.weft.protocol.report;

import java.util.List;

/**
 * The result of reading a queue file.
 *
 * @param scheduler the plugin that reads the file
 * @param queues the paths of the queues that the file declares, sorted
 */
public record QueueFileReport(String scheduler, List<String> queues, List<String> warnings) {}
