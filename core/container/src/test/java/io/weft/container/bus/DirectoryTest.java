package io.weft.container.bus;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.ContainerId;
import io.weft.protocol.bus.RouteUpdate;
import io.weft.protocol.bus.Routes;
import java.util.List;
import java.util.Map;
import org.junit.jupiter.api.Test;

class DirectoryTest {
  private final Directory directory = new Directory(new ContainerId(1, 0), "h:0");

  @Test
  void aSendGoesToThoseThatServeAndAPublishToAll() {
    hear(1, Routes.Phase.STARTING);
    assertThat(takers()).as("one that starts is better than none").containsExactly(node(1));

    hear(2, Routes.Phase.SERVING);
    hear(3, Routes.Phase.SERVING);
    hear(4, Routes.Phase.LEAVING);

    assertThat(takers()).containsExactly(node(2), node(3));
    assertThat(directory.lookUp("work").listeners()).hasSize(4);
  }

  @Test
  void aPeerWhoseConnectionBrokeIsPassedOverUntilItAnswers() {
    hear(1, Routes.Phase.SERVING);
    hear(2, Routes.Phase.SERVING);

    assertThat(List.of(directory.dialling(node(1)), directory.dialling(node(1))))
        .containsExactly(false, true);
    assertThat(takers()).containsExactly(node(2));

    directory.reached(node(1));
    assertThat(takers()).containsExactly(node(1), node(2));
  }

  @Test
  void aPictureFromARestartedManagerDropsOnlyTheDead() {
    hear(1, Routes.Phase.SERVING);
    hear(2, Routes.Phase.SERVING);

    directory.hear(new RouteUpdate.Snapshot(List.of(new ContainerId(1, 2)), List.of()));

    assertThat(takers()).containsExactly(node(2));
  }

  private void hear(int number, Routes.Phase phase) {
    directory.hear(
        new RouteUpdate.Changed(
            new Routes(new ContainerId(1, number), "h:" + number, phase, true, Map.of("work", 1))));
  }

  private List<String> takers() {
    return directory.lookUp("work").takers();
  }

  private static String node(int number) {
    return "c-1-" + number + "@h:" + number;
  }
}
