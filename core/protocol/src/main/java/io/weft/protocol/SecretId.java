package io.weft.protocol;

import java.util.Comparator;

/**
 * Identifies a stored secret.
 *
 * @param shared whether {@code owner} is a group, and not a user
 */
public record SecretId(boolean shared, String owner, String name) implements Comparable<SecretId> {
  private static final Comparator<SecretId> ORDER =
      Comparator.comparing(SecretId::shared)
          .thenComparing(SecretId::owner)
          .thenComparing(SecretId::name);

  public static SecretId ofUser(String user, String name) {
    return new SecretId(false, user, name);
  }

  public static SecretId ofGroup(String group, String name) {
    return new SecretId(true, group, name);
  }

  @Override
  public int compareTo(SecretId other) {
    return ORDER.compare(this, other);
  }

  @Override
  public String toString() {
    return "the secret '" + name + "' of " + (shared ? "the group " : "") + owner;
  }
}
