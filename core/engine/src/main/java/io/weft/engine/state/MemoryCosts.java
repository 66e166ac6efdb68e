package io.weft.engine.state;

import io.weft.api.AppSpec;
import io.weft.api.Ask;
import io.weft.api.Container;
import io.weft.api.Exit;
import io.weft.api.Placement;
import io.weft.api.Resources;
import io.weft.api.ServiceSpec;
import io.weft.api.TaskSpec;
import io.weft.protocol.Footprint;

/**
 * What the parts of an app count against its owner's memory. Each figure covers the part's place in
 * the state's indexes and in the scheduler too.
 */
public final class MemoryCosts {
  /** Enough for a container that has ended with a short message. */
  public static final int CONTAINER_BYTES = 376;

  static final int LOG_BUNDLE_BYTES = 560;
  private static final int APP_BYTES = 2500;
  private static final int SCHEDULE_BYTES = 2000;
  private static final int ASK_BYTES = 304;
  private static final int SAVED_FILES_BYTES = 448;
  private static final int SHORT_TEXT_LENGTH = 24;

  private MemoryCosts() {}

  /**
   * What a submit adds to its user's live bytes. A rerun also makes the apps that it inherits from
   * live again.
   */
  public static long ofApp(Entry.AppSubmitted submitted, Apps apps) {
    return ofSubmit(submitted)
        + planned(submitted.spec(), submitted.inheritedTasks())
        + apps.origins(submitted)
            .map(App::memory)
            .filter(AppMemory::isHistory)
            .mapToLong(AppMemory::bytes)
            .sum();
  }

  public static long ofSchedule(StoredSchedule schedule) {
    return SCHEDULE_BYTES + Footprint.of(schedule.token()) + Footprint.of(schedule.spec());
  }

  /** An ask without its launch, and without the containers that it is for. */
  public static long ofAsk(Ask ask) {
    return ofAsk(ask.resources(), ask.placement())
        + beyondShort(ask.key())
        + beyondShort(ask.firstTask().name());
  }

  static long ofSubmit(Entry.AppSubmitted submitted) {
    return APP_BYTES + Footprint.of(submitted);
  }

  /**
   * The asks and containers that a spec leads to if nothing fails. They count from the submit on,
   * so that a job which cannot fit is refused before it has done any work.
   */
  static long planned(AppSpec spec, long inheritedTasks) {
    long bytes = 0;
    long tasks = 0;
    for (TaskSpec group : spec.tasks()) {
      // With maxParallel, each task beyond that many gets an ask of its own.
      long asks = 1L + Math.max(0, group.count() - group.rules().maxParallel());
      int saved = group.launch().taskFiles().outputs().isEmpty() ? 0 : SAVED_FILES_BYTES;
      bytes += asks * ofAsk(group.resources(), group.placement());
      bytes += (long) group.count() * (CONTAINER_BYTES + saved);
      tasks += group.count();
    }
    for (ServiceSpec service : spec.services()) {
      bytes +=
          (service.maxInstances() + service.canary())
              * (CONTAINER_BYTES + ofAsk(service.resources(), service.placement()));
    }
    return CONTAINER_BYTES + (tasks == 0 ? bytes : bytes / tasks * (tasks - inheritedTasks));
  }

  /** What an ended container takes beyond {@link #CONTAINER_BYTES}. */
  static long ofEnd(Container container, Exit exit) {
    return beyondShort(exit.message())
        + Footprint.of(exit.item())
        + Footprint.of(container.endpoint())
        + (exit.saved() == null ? 0 : SAVED_FILES_BYTES);
  }

  private static long ofAsk(Resources size, Placement placement) {
    return ASK_BYTES
        + (size.counts().isEmpty() ? 0 : 2 * Footprint.of(size.counts()))
        + (placement.equals(Placement.ANYWHERE) ? 0 : Footprint.of(placement));
  }

  private static long beyondShort(String text) {
    return text.length() <= SHORT_TEXT_LENGTH ? 0 : Footprint.of(text);
  }
}
