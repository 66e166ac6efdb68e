package io.weft.scheduler.fifo;

import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;

/** Serves apps by priority and then in order of arrival. A queue's name is only a label. */
public final class FifoPlugin implements SchedulerPlugin, SchedulingPolicy {
  @Override
  public String name() {
    return "fifo";
  }

  @Override
  public SchedulingPolicy createPolicy() {
    return this;
  }

  @Override
  public String admit(Submission submission) {
    return submission.requestedQueue().orElse("default");
  }

  @Override
  public Rank rank(AppInfo app) {
    return Rank.of(-(double) app.priority(), (double) app.id().number());
  }
}
