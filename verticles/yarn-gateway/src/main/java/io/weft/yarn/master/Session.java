package io.weft.yarn.master;

import static java.util.stream.Collectors.toSet;

import io.vertx.core.Future;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.Refusal;
import java.util.HashSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import java.util.TreeMap;
import java.util.function.Function;
import org.jspecify.annotations.Nullable;

/**
 * The state that lasts from an AM's registration until the AM ends, or until a takeover makes it
 * register again.
 */
final class Session {
  final Set<String> blacklist = new HashSet<>();
  final Map<String, ClusterNode> changedNodes = new TreeMap<>();
  final Demand demand;
  private final Set<String> nodesWithToken = new HashSet<>();
  private @Nullable Future<Allocate.Response> last;
  private int responseId;

  Session(Function<Session, Demand.Allocator> allocator) {
    this.demand = new Demand(allocator.apply(this));
  }

  /**
   * Answers an allocate request. If the last response was lost, the AM gets it again. Otherwise the
   * request acknowledges that response, whose completed containers are passed to {@code fresh}.
   */
  Future<Allocate.Response> respond(
      int lastResponseId, Function<List<Completion>, Future<Allocate.Response>> fresh) {
    if (last != null && next(lastResponseId) == responseId) {
      return last;
    }
    if (lastResponseId != responseId || (last != null && !last.isComplete())) {
      throw Refusal.invalid(
          "the responseId is " + lastResponseId + ", and should be " + responseId);
    }
    responseId = next(responseId);
    last = fresh.apply(last != null && last.succeeded() ? last.result().completed() : List.of());
    return last;
  }

  int responseId() {
    return responseId;
  }

  /** Returns the containers' nodes that the AM has no NM token for yet, and remembers them. */
  Set<String> addNodesOf(List<Container> containers) {
    return containers.stream().map(Container::node).filter(nodesWithToken::add).collect(toSet());
  }

  private static int next(int id) {
    return (id + 1) & Integer.MAX_VALUE;
  }
}
