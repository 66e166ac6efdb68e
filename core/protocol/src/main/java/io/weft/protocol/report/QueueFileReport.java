package io.weft.protocol.report;

import java.util.List;

/**
 * What a queue file comes to.
 *
 * @param scheduler the plugin that reads it
 * @param queues the paths of those that it declares, sorted
 */
public record QueueFileReport(String scheduler, List<String> queues, List<String> warnings) {}
