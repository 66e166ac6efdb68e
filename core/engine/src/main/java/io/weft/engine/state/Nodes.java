package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.protocol.NodeProfile;
import java.util.Collection;
import java.util.Collections;
import java.util.HashMap;
import java.util.Map;
import java.util.NavigableMap;
import java.util.TreeMap;
import java.util.function.Consumer;
import org.jspecify.annotations.Nullable;

/** The nodes that have joined at some time, and are not forgotten. */
final class Nodes {
  private final NavigableMap<String, Node> sorted = new TreeMap<>();

  /** The same nodes as in {@link #sorted}, for the lookup that each grant makes. */
  private final Map<String, Node> byId = new HashMap<>();

  @Nullable Node find(String id) {
    return byId.get(id);
  }

  Collection<Node> all() {
    return Collections.unmodifiableCollection(sorted.values());
  }

  /** Returns false if the entry is not about a node. */
  boolean apply(Entry entry) {
    if (entry instanceof Entry.NodeJoined joined) {
      put(joined.profile(), null);
    } else if (entry instanceof Entry.DrainChanged drain) {
      requireNonNull(find(drain.node())).drainBy(drain.byMillis());
    } else if (entry instanceof Entry.NodeLost lost) {
      put(requireNonNull(find(lost.node())).profile(), lost.atMillis());
    } else if (entry instanceof Entry.NodeForgotten forgotten) {
      sorted.remove(forgotten.node());
      byId.remove(forgotten.node());
    } else {
      return false;
    }
    return true;
  }

  void snapshot(Consumer<Image> images) {
    for (Node node : sorted.values()) {
      images.accept(
          new Image.NodeImage(node.profile(), node.lostAtMillis(), node.drainDeadlineMillis()));
    }
  }

  void restore(Image.NodeImage image) {
    put(image.profile(), image.lostAtMillis()).drainBy(image.drainDeadlineMillis());
  }

  private Node put(NodeProfile profile, @Nullable Long lostAtMillis) {
    Node node = byId.computeIfAbsent(profile.id(), id -> new Node(profile));
    node.update(profile, lostAtMillis);
    sorted.put(node.id(), node);
    return node;
  }
}
