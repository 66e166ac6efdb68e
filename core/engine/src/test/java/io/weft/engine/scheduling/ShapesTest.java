package io.weft.engine.scheduling;

import static org.assertj.core.api.Assertions.assertThat;

import io.weft.api.Launch;
import io.weft.api.TaskSpec;
import io.weft.engine.state.NodeNeeds;
import java.util.List;
import java.util.Set;
import org.junit.jupiter.api.Test;

class ShapesTest {
  @Test
  void onlyAUserWithANodeOfTheirOwnGetsShapesOfTheirOwn() {
    Shapes shapes = new Shapes();
    shapes.setUsersWithNodes(Set.of("ann"));

    for (String user : List.of("ann", "bob", "cy", "dee")) {
      NodeNeeds needs = NodeNeeds.of(user, Launch.of("true"), List.of());
      shapes.acquire(new Shape(TaskSpec.DEFAULT_SIZE, shapes.shared(needs), false));
    }

    assertThat(shapes.count()).isEqualTo(2);
  }
}
