package io.weft.protocol.report;

import io.weft.api.Resources;
import org.jspecify.annotations.Nullable;

/**
 * One queue, with all that is below it.
 *
 * @param name its path
 * @param declared false for one that exists only while it holds an app
 * @param fairShare what it would hold if all were shared out anew, given who wants what
 * @param maximum null if it has none of its own
 * @param apps those that have not ended
 * @param runningApps those of them that no limit on running apps holds back
 * @param note from the plugin
 */
public record QueueReport(
    String name,
    boolean declared,
    Resources guarantee,
    double weight,
    Resources fairShare,
    @Nullable Resources maximum,
    Resources allocated,
    Resources waiting,
    int apps,
    int runningApps,
    String note) {}
