package io.weft.protocol.report;

import io.weft.api.Resources;
import org.jspecify.annotations.Nullable;

/**
 * One queue. Its figures include the queues below it.
 *
 * @param name the queue's path
 * @param declared false for a queue that exists only while it holds an app
 * @param fairShare what the queue would hold if the cluster were shared out anew for the present
 *     demand
 * @param maximum null if the queue has no maximum of its own
 * @param apps how many of its apps have not ended
 * @param runningApps how many of those apps are not held back by a limit on running apps
 * @param note a remark from the scheduler plugin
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
