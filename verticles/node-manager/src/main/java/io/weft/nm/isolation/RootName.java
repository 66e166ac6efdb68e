package io.weft.nm.isolation;

import io.weft.protocol.ClusterKey;
import java.util.HexFormat;
import java.util.regex.Pattern;

/**
 * The name of a node's own cgroup. It ends in the id of the node's data folder, so whoever has
 * locked that folder owns the group. Two NodeManagers never share a group, whatever they are
 * called.
 *
 * @param node the part that is the same for every folder which this node of this cluster has had
 * @param store the part that stands for the folder
 */
public record RootName(String node, String store) {
  private static final int DIGITS = 8;

  /** The key tells apart two clusters that have the same name. */
  public static RootName of(String cluster, ClusterKey key, String node, String storeId) {
    byte[] mark = key.secretOf("cgroup/" + cluster + "/" + node);
    return new RootName(
        "weft-%s-%s-%s".formatted(cluster, node, HexFormat.of().formatHex(mark, 0, DIGITS / 2)),
        HexFormat.of().toHexDigits(storeId.hashCode()));
  }

  /** Whether the group of this name was made by the same node, with another data folder. */
  boolean succeeds(String group) {
    return !group.equals(toString())
        && group.matches(Pattern.quote(node) + "-\\p{XDigit}{" + DIGITS + "}");
  }

  @Override
  public String toString() {
    return node + "-" + store;
  }
}
