package io.weft.web.view;

import static java.util.stream.Collectors.toMap;

import io.weft.api.AppId;
import io.weft.protocol.report.Load;
import io.weft.protocol.report.NodeReport;
import io.weft.rm.service.ClusterView;
import java.util.ArrayList;
import java.util.Comparator;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Objects;
import java.util.TreeMap;
import java.util.function.ToLongFunction;
import org.jspecify.annotations.Nullable;

/**
 * The nodes by rack, each with its containers as blocks. Where there are too many blocks to draw,
 * those of one colour are merged.
 *
 * @param names the names of the apps that have a block, by id
 */
record MapView(Listing<Tile> nodes, Map<String, String> names, boolean merged) {
  private static final int PAGE_SIZE = 1000;
  private static final int MAX_BLOCKS = 4000;
  private static final int MIN_BLOCKS_PER_NODE = 4;
  private static final int WHOLE = 1000;

  record Tile(
      String id,
      String rack,
      NodeReport.State state,
      long capacity,
      long allocated,
      int containers,
      List<Block> blocks) {}

  /**
   * One or more containers. Amounts are in thousandths of the node, so that a change too small to
   * see is not sent.
   *
   * @param key the app or queue that gives the colour, or empty for all the rest
   * @param app the containers' app, or null if they belong to several
   */
  record Block(String key, @Nullable AppId app, int count, long size, long used) {
    Block plus(Block other) {
      return new Block(
          key,
          Objects.equals(app, other.app) ? app : null,
          count + other.count,
          size + other.size,
          used + other.used);
    }

    Block inThousandthsOf(long capacity) {
      return new Block(
          key,
          app,
          count,
          Math.round((double) WHOLE * size / capacity),
          Math.round((double) WHOLE * used / capacity));
    }
  }

  static MapView of(ClusterView cluster, Query query) {
    List<NodeReport> found =
        cluster.nodes().stream()
            .filter(node -> query.allows("rack", node.rack()))
            .filter(
                query.<NodeReport>search(node -> List.of(node.id(), node.rack(), node.labels())))
            .sorted(Comparator.comparing(node -> node.rack()))
            .toList();
    int blocks = Math.max(MIN_BLOCKS_PER_NODE, MAX_BLOCKS / Math.max(1, found.size()));
    Listing<Tile> tiles =
        Listing.of(found, query, PAGE_SIZE, node -> tile(cluster, query, node, blocks));
    Map<String, String> names = new TreeMap<>();
    tiles.items().stream()
        .flatMap(tile -> tile.blocks().stream())
        .map(Block::app)
        .filter(Objects::nonNull)
        .forEach(app -> names.put(app.toString(), cluster.findApp(app).orElseThrow().name()));
    return new MapView(
        tiles, names, tiles.items().stream().anyMatch(tile -> tile.containers() > blocks));
  }

  private static Tile tile(ClusterView cluster, Query query, NodeReport node, int maxBlocks) {
    ToLongFunction<Load> amount =
        query.text("resource").equals("cpus") ? Load::milliCpus : Load::memoryBytes;
    boolean byQueue = query.text("by").equals("queue");
    List<Block> blocks = new ArrayList<>();
    for (ClusterView.NodeContainer container : cluster.containersOn(node.id())) {
      long size = amount.applyAsLong(Load.of(container.resources()));
      if (size > 0) {
        String key = byQueue ? container.queue() : container.app().toString();
        blocks.add(new Block(key, container.app(), 1, size, amount.applyAsLong(container.used())));
      }
    }
    long capacity = amount.applyAsLong(Load.of(node.capacity()));
    long allocated = amount.applyAsLong(Load.of(node.allocated()));
    // A scheduler that does not count cpus may give out more than there are.
    long whole = Math.max(capacity, allocated);
    return new Tile(
        node.id(),
        node.rack(),
        node.state(),
        capacity,
        allocated,
        node.containers(),
        (blocks.size() > maxBlocks ? merge(blocks, maxBlocks) : blocks)
            .stream().map(block -> block.inThousandthsOf(whole)).toList());
  }

  private static List<Block> merge(List<Block> blocks, int maxBlocks) {
    List<Block> byKey =
        new ArrayList<>(
            blocks.stream()
                .collect(toMap(Block::key, block -> block, Block::plus, LinkedHashMap::new))
                .values());
    byKey.sort(Comparator.comparingLong(block -> -block.size()));
    if (byKey.size() > maxBlocks) {
      List<Block> smallest = byKey.subList(maxBlocks - 1, byKey.size());
      Block rest = smallest.stream().reduce(new Block("", null, 0, 0, 0), Block::plus);
      smallest.clear();
      byKey.add(rest);
    }
    return byKey;
  }
}
