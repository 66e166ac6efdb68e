package io.weft.engine.state;

import io.weft.api.ContainerId;
import io.weft.api.Launch;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;

/** The live containers whose ask named no work, and what their masters have chosen since. */
final class Bindings {
  private final NavigableSet<ContainerId> awaited = new TreeSet<>();
  private final Map<ContainerId, Launch> chosen = new TreeMap<>();

  Optional<Launch> find(ContainerId id) {
    return Optional.ofNullable(chosen.get(id));
  }

  boolean isAwaited(ContainerId id) {
    return awaited.contains(id);
  }

  Set<ContainerId> awaited() {
    return awaited;
  }

  void await(ContainerId id) {
    awaited.add(id);
  }

  void bind(Entry.ContainerBound bound) {
    awaited.remove(bound.container());
    chosen.put(bound.container(), bound.launch());
  }

  void drop(ContainerId id) {
    awaited.remove(id);
    chosen.remove(id);
  }

  void snapshot(Consumer<Image> images) {
    awaited.forEach(id -> images.accept(new Image.BindingImage(id, null)));
    chosen.forEach((id, launch) -> images.accept(new Image.BindingImage(id, launch)));
  }

  void restore(Image.BindingImage image) {
    if (image.launch() == null) {
      awaited.add(image.container());
    } else {
      chosen.put(image.container(), image.launch());
    }
  }
}
