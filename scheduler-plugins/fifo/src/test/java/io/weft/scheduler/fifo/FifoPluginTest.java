package io.weft.scheduler.fifo;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.AppId;
import io.weft.api.Resources;
import io.weft.api.scheduler.AppInfo;
import io.weft.api.scheduler.SchedulerPlugin;
import io.weft.api.scheduler.SchedulingPolicy;
import io.weft.api.scheduler.Submission;
import java.util.Comparator;
import java.util.List;
import java.util.Optional;
import java.util.ServiceLoader;
import java.util.stream.Stream;
import org.junit.jupiter.api.Test;

class FifoPluginTest {
  private record Waiting(AppId id, int priority, String user, String queue, Resources allocated)
      implements AppInfo {}

  private record Request(Optional<String> requestedQueue, String user, List<String> groups)
      implements Submission {}

  private final SchedulingPolicy fifo =
      ServiceLoader.load(SchedulerPlugin.class).findFirst().orElseThrow().createPolicy();

  @Test
  void servesByPriorityAndThenByArrival() {
    Stream<Waiting> apps =
        Stream.of(
            app(4, 0), app(1, Integer.MIN_VALUE), app(3, 0), app(5, Integer.MAX_VALUE), app(2, 0));
    assertThat(apps.sorted(Comparator.comparing(fifo::rank)))
        .extracting(app -> app.id().number())
        .containsExactly(5L, 2L, 3L, 4L, 1L);
  }

  @Test
  void admitsToAnyQueue() {
    assertThat(fifo.admit(new Request(Optional.of("etl"), "user", List.of()))).isEqualTo("etl");
    assertThat(fifo.admit(new Request(Optional.empty(), "user", List.of()))).isEqualTo("default");
  }

  private static Waiting app(long number, int priority) {
    return new Waiting(new AppId(number), priority, "user", "default", Resources.NONE);
  }
}
