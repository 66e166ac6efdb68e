package io.weft.scheduler.fifo;

import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.QueueFile;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;

/** Puts all apps into one queue, and serves them by priority and then in order of arrival. */
public final class FifoPlugin implements SchedulerPlugin, SchedulingPolicy {
  @Override
  public String name() {
    return "fifo";
  }

  @Override
  public SchedulingPolicy createPolicy(QueueFile file) {
    file.root().only();
    return this;
  }

  @Override
  public String place(Submission submission) {
    return QueueInfo.ROOT + ".default";
  }

  @Override
  public Rank rank(AppInfo app) {
    return Rank.of(-(double) app.priority());
  }
}
