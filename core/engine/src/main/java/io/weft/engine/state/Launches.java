package io.weft.engine.state;

import static java.util.Objects.requireNonNull;

import io.weft.api.AppId;
import io.weft.api.AppSpec;
import io.weft.api.CustomMaster;
import io.weft.api.FileRef;
import io.weft.api.Launch;
import io.weft.api.ServiceSpec;
import io.weft.api.TaskSpec;
import io.weft.api.VerticleSpec;
import io.weft.protocol.Footprint;
import java.util.HashMap;
import java.util.List;
import java.util.Map;
import java.util.NavigableMap;
import java.util.Objects;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Consumer;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The launches of one app, each stored once. Asks and containers name them by number.
 *
 * <p>The launches of the submitted spec are numbered from 0, in the spec's order. A journal of
 * version 1 has no numbers, so its launches get negative ones. Negative numbers may differ between
 * two copies of the state, and no entry ever names one.
 */
public final class Launches {
  private static final int ENTRY_BYTES = 128;

  /** Unneeded launches are kept up to this size, since a master often uses a launch again. */
  private static final long SLACK_BYTES = 256 * 1024;

  /** One launch in the table. It is compared by identity. */
  static final class Stored {
    final Launch launch;
    final int fingerprint;
    final boolean isInSpec;
    int number;

    private Stored(Launch launch, int number, boolean isInSpec) {
      this.launch = launch;
      this.fingerprint = fingerprintOf(launch);
      this.number = number;
      this.isInSpec = isInSpec;
    }
  }

  private final NavigableMap<Integer, Stored> byNumber = new TreeMap<>();
  private final Map<Launch, Stored> byContent = new HashMap<>();
  private long bytes;
  private long bytesAfterDrop;

  Launches(AppSpec submitted) {
    Stream.of(
            submitted.tasks().stream().map(TaskSpec::launch),
            submitted.services().stream().map(ServiceSpec::launch),
            Stream.ofNullable(submitted.master()).map(CustomMaster::launch))
        .flatMap(launches -> launches)
        .forEach(launch -> add(new Stored(launch, byNumber.size(), true)));
  }

  /**
   * How an entry names a launch.
   *
   * @param unstored the launch itself, if the entry is to store it
   */
  public record Reference(int number, @Nullable Launch unstored) {
    /** How many bytes the table grows by when the entry is applied. */
    public long bytes() {
      return unstored == null ? 0 : ENTRY_BYTES + Footprint.of(unstored);
    }
  }

  public Reference referenceTo(Launch launch) {
    Stored stored = byContent.get(launch);
    return stored != null && stored.number >= 0
        ? new Reference(stored.number, null)
        : new Reference(Math.max(0, byNumber.lastKey() + 1), launch);
  }

  /** Whether the table has grown enough to be worth a search for unneeded launches. */
  public boolean isDueForDrop() {
    return bytes > 2 * bytesAfterDrop + SLACK_BYTES;
  }

  /**
   * A hash that stands in for a dropped launch, so that a repeated ask is still recognized.
   * Snapshots hold the hash, so it uses only hash codes that Java specifies, and must never change.
   */
  static int fingerprintOf(Launch launch) {
    VerticleSpec verticle = launch.verticle();
    int hash =
        Objects.hash(
            launch.command(),
            launch.env(),
            launch.files().stream().map(FileRef::name).toList(),
            verticle == null ? List.of() : List.of(verticle.className(), verticle.config()));
    return launch.image() == null ? hash : Objects.hash(hash, launch.image().name());
  }

  long bytes() {
    return bytes;
  }

  /**
   * Finds the launch that an entry or an image names, and stores it if it is new. Returns null if
   * the number and the launch are both null.
   */
  @Nullable Stored resolve(@Nullable Integer number, @Nullable Launch launch) {
    if (launch == null) {
      return number == null ? null : requireNonNull(byNumber.get(number));
    }
    Stored stored = byContent.get(launch);
    if (stored == null) {
      stored = new Stored(launch, number != null ? number : byNumber.firstKey() - 1, false);
      add(stored);
    } else if (number != null) {
      byNumber.remove(stored.number);
      stored.number = number;
      byNumber.put(number, stored);
    }
    return stored;
  }

  List<Stored> besides(Set<Stored> needed) {
    return byNumber.values().stream()
        .filter(stored -> !stored.isInSpec && !needed.contains(stored))
        .toList();
  }

  void drop(List<Stored> unneeded) {
    for (Stored stored : unneeded) {
      byNumber.remove(stored.number);
      byContent.remove(stored.launch);
      bytes -= bytesOf(stored);
    }
    bytesAfterDrop = bytes;
  }

  void snapshot(AppId app, Consumer<Image> images) {
    besides(Set.of())
        .forEach(stored -> images.accept(new Image.LaunchImage(app, stored.number, stored.launch)));
  }

  private void add(Stored stored) {
    byNumber.put(stored.number, stored);
    byContent.putIfAbsent(stored.launch, stored);
    bytes += bytesOf(stored);
  }

  private static long bytesOf(Stored stored) {
    return ENTRY_BYTES + (stored.isInSpec ? 0 : Footprint.of(stored.launch));
  }
}
