package io.weft.engine.state;

import io.weft.api.ContainerId;
import java.util.Map;
import java.util.NavigableSet;
import java.util.Optional;
import java.util.Set;
import java.util.TreeMap;
import java.util.TreeSet;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/**
 * The live containers whose ask had no launch, and the launches that their masters have bound to
 * them since.
 */
final class Bindings {
  private final NavigableSet<ContainerId> awaited = new TreeSet<>();
  private final Map<ContainerId, Launches.Stored> chosen = new TreeMap<>();

  Optional<Launches.Stored> find(ContainerId id) {
    return Optional.ofNullable(chosen.get(id));
  }

  boolean isAwaited(ContainerId id) {
    return awaited.contains(id);
  }

  Set<ContainerId> awaited() {
    return awaited;
  }

  /** The launch is null while the master has yet to choose one. */
  void set(ContainerId id, Launches.@Nullable Stored launch) {
    if (launch == null) {
      awaited.add(id);
    } else {
      awaited.remove(id);
      chosen.put(id, launch);
    }
  }

  void drop(ContainerId id) {
    awaited.remove(id);
    chosen.remove(id);
  }

  void snapshot(Consumer<Image> images) {
    awaited.forEach(id -> images.accept(new Image.BindingImage(id, null, null)));
    chosen.forEach((id, launch) -> images.accept(new Image.BindingImage(id, null, launch.number)));
  }
}
