package io.weft.engine.state;

import io.weft.protocol.FeatureLevel;
import java.util.List;
import java.util.Optional;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * What has been settled for the cluster as a whole: its feature level, its queues and its removed
 * members.
 */
final class ClusterConfig {
  /** Members name the removed ones in each hello, so only the latest are kept. */
  private static final int MAX_REMOVED_MEMBERS = 32;

  private Entry.@Nullable QueuesApplied queues;
  private int featureLevel = FeatureLevel.FIRST;
  private List<String> removedMembers = List.of();

  Optional<Entry.QueuesApplied> queues() {
    return Optional.ofNullable(queues);
  }

  int featureLevel() {
    return featureLevel;
  }

  List<String> removedMembers() {
    return removedMembers;
  }

  /** Returns false if the entry is about something else. */
  boolean apply(Entry entry) {
    if (entry instanceof Entry.QueuesApplied applied) {
      queues = applied;
    } else if (entry instanceof Entry.FeatureLevelRaised raised) {
      featureLevel = raised.level();
    } else if (entry instanceof Entry.MemberRemoved removed) {
      removedMembers =
          Stream.concat(removedMembers.stream(), Stream.of(removed.voter()))
              .skip(removedMembers.size() < MAX_REMOVED_MEMBERS ? 0 : 1)
              .toList();
    } else {
      return false;
    }
    return true;
  }

  /** Leaves out the feature level, with which a snapshot begins. */
  void snapshot(Consumer<Entry> entries) {
    queues().ifPresent(entries);
    removedMembers.forEach(voter -> entries.accept(new Entry.MemberRemoved(voter)));
  }
}
