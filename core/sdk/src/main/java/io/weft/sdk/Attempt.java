package io.weft.sdk;

import io.vertx.core.buffer.Buffer;
import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.Container;
import io.weft.api.Task;
import io.weft.protocol.Blob;
import io.weft.protocol.master.MasterEvent;
import java.util.BitSet;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.TreeMap;
import org.jspecify.annotations.Nullable;

/**
 * What a master knows when it starts: its app, and what the app's earlier masters have left. {@link
 * MasterVerticle#onStart} receives it.
 */
public final class Attempt {
  private final MasterEvent.Registered registered;

  private final @Nullable Blob state;

  Attempt(MasterEvent.Registered registered, @Nullable Blob state) {
    this.state = state;
    this.registered = registered;
  }

  /** Returns the id of the master's app. */
  public AppId app() {
    return registered.app();
  }

  /** Returns the app's spec, as it was when this master started. */
  public AppSpec spec() {
    return registered.wanted().revision().spec();
  }

  /** Returns which of the app's masters this is. The first has the number 1. */
  public int number() {
    return registered.attempt();
  }

  /** Returns the last checkpoint that an earlier master saved, if there is one. */
  public Optional<Buffer> checkpoint() {
    return Optional.ofNullable(state).map(blob -> Buffer.buffer(blob.bytes()));
  }

  /** Returns the containers that earlier masters left running. They belong to this master. */
  public List<Container> liveContainers() {
    return List.copyOf(registered.live());
  }

  /**
   * Returns the containers that have ended since the last checkpoint. After {@link
   * MasterVerticle#onStart}, {@link MasterVerticle#onExit} is called for each of them.
   */
  public List<Container> endedContainers() {
    return List.copyOf(registered.exits());
  }

  /** Returns the asks of earlier masters that are not used up: by the ask's key, its next task. */
  public Map<String, Task> waitingAsks() {
    return new TreeMap<>(registered.waiting());
  }

  /**
   * If this app reruns only the failed tasks of another app, returns the indexes of a group that
   * had succeeded there. Otherwise the set is empty.
   */
  public BitSet inherited(String group) {
    Blob bits = registered.inherited().get(group);
    return bits == null ? new BitSet() : BitSet.valueOf(bits.bytes());
  }
}
