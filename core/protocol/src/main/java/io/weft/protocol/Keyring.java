package io.weft.protocol;

import static java.util.stream.Collectors.joining;

import io.weft.api.Refusal;
import java.util.Optional;
import java.util.stream.Stream;
import org.jspecify.annotations.Nullable;

/**
 * The keys with which a ResourceManager opens what it has stored.
 *
 * @param current the cluster's key, under which everything is written
 * @param previous the key before a change of keys, which only decrypts, or null
 */
public record Keyring(ClusterKey current, @Nullable ClusterKey previous) {
  public Keyring(ClusterKey current) {
    this(current, null);
  }

  public Optional<ClusterKey> find(long id) {
    return all().filter(key -> key.id() == id).findFirst();
  }

  /** Returns the key under which {@code file} is encrypted, or refuses the file. */
  public ClusterKey require(Object file, long id) {
    return find(id)
        .orElseThrow(
            () ->
                Refusal.invalid(
                    "%s is encrypted under the cluster key with the id %016x, and the settings have only %s; give that key as 'key' or 'keyFile', or to change keys, as 'previousKey' or 'previousKeyFile'"
                        .formatted(
                            file,
                            id,
                            all()
                                .map(key -> "%016x".formatted(key.id()))
                                .collect(joining(" and ")))));
  }

  private Stream<ClusterKey> all() {
    return Stream.concat(Stream.of(current), Stream.ofNullable(previous));
  }
}
