package io.weft.container.bus;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ContainerId;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.protocol.bus.Routes;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class RouteDirectoryTest {
  private final RouteDirectory directory = new RouteDirectory(new ContainerId(1, 0), "h:0");

  @Test
  void aSendGoesToThoseThatServeAndAPublishToAll() {
    apply(1, Routes.Phase.STARTING);
    assertThat(candidates()).as("one that starts is better than none").containsExactly(node(1));

    apply(2, Routes.Phase.SERVING);
    apply(3, Routes.Phase.SERVING);
    apply(4, Routes.Phase.LEAVING);

    assertThat(candidates()).containsExactly(node(2), node(3));
    assertThat(directory.lookUp("work").listeners()).hasSize(4);
  }

  @Test
  void aPeerWhoseConnectionBrokeIsPassedOverUntilItAnswers() {
    apply(1, Routes.Phase.SERVING);
    apply(2, Routes.Phase.SERVING);

    assertThat(List.of(directory.onConnect(node(1)), directory.onConnect(node(1))))
        .containsExactly(false, true);
    assertThat(candidates()).containsExactly(node(2));

    directory.markReachable(node(1));
    assertThat(candidates()).containsExactly(node(1), node(2));
  }

  @Test
  void aSnapshotFromARestartedResourceManagerDropsOnlyTheDead() {
    apply(1, Routes.Phase.SERVING);
    apply(2, Routes.Phase.SERVING);

    directory.apply(new RouteUpdate.Snapshot(List.of(new ContainerId(1, 2)), List.of()));

    assertThat(candidates()).containsExactly(node(2));
  }

  private void apply(int number, Routes.Phase phase) {
    directory.apply(
        new RouteUpdate.Changed(
            new Routes(new ContainerId(1, number), "h:" + number, phase, true, Map.of("work", 1))));
  }

  private List<String> candidates() {
    return directory.lookUp("work").candidates();
  }

  private static String node(int number) {
    return "c-1-" + number + "@h:" + number;
  }
}
