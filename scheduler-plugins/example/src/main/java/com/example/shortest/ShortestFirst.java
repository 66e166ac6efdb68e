package com.example.shortest;

import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.api.Sizes;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.QueueFile;
import io.weft.api.scheduler.QueueInfo;
import io.weft.api.scheduler.Rank;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Setting;
import io.weft.api.scheduler.Submission;
import org.jspecify.annotations.NullMarked;

/** Serves the app that has the least left to ask for, so that small jobs pass large ones. */
@NullMarked
public final class ShortestFirst implements SchedulerPlugin {
  private static final String LARGEST = "largestContainer";

  @Override
  public String name() {
    return "shortest-first";
  }

  @Override
  public SchedulingPolicy createPolicy(QueueFile file) {
    Setting root = file.root().only(LARGEST);
    return new Policy(root.find(LARGEST).map(size -> size.as(Sizes::parse)).orElse(Long.MAX_VALUE));
  }

  private record Policy(long largestBytes) implements SchedulingPolicy {
    @Override
    public String place(Submission app) {
      return QueueInfo.ROOT + ".all";
    }

    @Override
    public Resources round(String queue, Resources size) {
      if (size.memoryBytes() > largestBytes) {
        throw Refusal.invalid("a container has at most " + Sizes.format(largestBytes));
      }
      return size;
    }

    @Override
    public Rank rank(AppInfo app) {
      return Rank.of(app.waiting().shareOf(app.queue().cluster()));
    }
  }
}
