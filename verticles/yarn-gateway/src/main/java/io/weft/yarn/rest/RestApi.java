package io.weft.yarn.rest;

import static java.nio.charset.StandardCharsets.UTF_8;
import static java.util.stream.Collectors.toSet;

import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.protocol.Caller;
import io.weft.protocol.document.Documents;
import io.weft.protocol.document.IoErrors;
import io.weft.protocol.document.Value;
import io.weft.rm.Gateway.Reply;
import io.weft.rm.Gateway.Request;
import io.weft.yarn.cluster.AppFilter;
import io.weft.yarn.cluster.YarnApp;
import io.weft.yarn.cluster.YarnCluster;
import io.weft.yarn.master.Asks;
import java.io.IOException;
import java.net.URLDecoder;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.HashSet;
import java.util.List;
import java.util.Locale;
import java.util.Set;
import java.util.function.Supplier;
import java.util.stream.Stream;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.FinalApplicationStatus;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.YarnApplicationState;
import org.apache.hadoop.yarn.exceptions.YarnException;

/** Answers the requests under {@code /ws/v1/cluster}. These calls block. */
public final class RestApi {
  private static final String BASE = "/ws/v1/cluster";

  private final YarnCluster cluster;
  private final ClusterJson json;

  public RestApi(YarnCluster cluster) {
    this.cluster = cluster;
    this.json = new ClusterJson(cluster);
  }

  public Reply answer(Request request) throws IOException {
    List<String> path =
        Stream.of(StringUtils.split(request.path().substring(BASE.length()), '/'))
            .map(part -> URLDecoder.decode(part, UTF_8))
            .toList();
    try {
      return path.size() > 1 && path.get(0).equals("apps") && !path.get(1).equals("new-application")
          ? ofApp(request, path)
          : ofCluster(request, path);
    } catch (Refusal refusal) {
      return error(refusal.kind(), refusal.getMessage());
    } catch (IllegalArgumentException e) {
      return error(Refusal.Kind.INVALID, IoErrors.describe(e));
    }
  }

  private Reply ofCluster(Request request, List<String> path) throws IOException {
    Query query = new Query(request.parameters());
    return switch (request.method()
        + " "
        + String.join("/", path).replaceFirst("^nodes/[^/]+$", "node")) {
      case "GET ", "GET info" -> ok("clusterInfo", json.info());
      case "GET metrics" -> ok("clusterMetrics", json.metrics());
      case "GET scheduler" -> ok("scheduler", Json.of("schedulerInfo", json.scheduler()));
      case "GET nodes" -> ok("nodes", nodes(query.states("states", NodeState.class, "node-state")));
      case "GET node" ->
          ok(
              "node",
              ClusterJson.of(
                  cluster.nodes().stream()
                      .filter(node -> node.id().toString().equals(path.get(path.size() - 1)))
                      .findFirst()
                      .orElseThrow(
                          () ->
                              Refusal.notFound(
                                  "nodeId, " + path.get(path.size() - 1) + ", is not found"))));
      case "GET apps" -> ok("apps", apps(query));
      case "GET appstatistics" -> ok("appStatInfo", statistics(query));
      case "POST apps/new-application" ->
          new Reply(
              200,
              null,
              Json.of("application-id", cluster.newId().toString())
                  .with("maximum-resource-capability", Json.of(cluster.largestContainer())));
      case "POST apps" -> submit(request);
      default -> throw unsupported(request);
    };
  }

  private Reply ofApp(Request request, List<String> path) {
    YarnApp app = cluster.app(ApplicationId.fromString(path.get(1)));
    Caller caller = request.token().caller();
    String rest = String.join("/", path.subList(2, path.size()));
    return switch (request.method()
        + " "
        + rest.replaceFirst("^appattempts/[^/]+/containers$", "attempt's containers")) {
      case "GET " -> ok("app", AppJson.of(app, YarnCluster.capacityOf(cluster.nodes())));
      case "GET state" -> ok("state", app.state());
      case "GET queue" -> ok("queue", app.report().queue());
      case "GET priority" -> ok("priority", app.report().priority());
      case "PUT state" -> kill(caller, app, field(request, "state").text());
      case "PUT queue" ->
          ok(
              "queue",
              badRequestIfUnknown(() -> cluster.move(caller, app, field(request, "queue").text())));
      case "PUT priority" ->
          ok(
              "priority",
              cluster.prioritize(
                  caller,
                  app,
                  field(request, "priority").integer(Integer.MIN_VALUE, Integer.MAX_VALUE)));
      case "GET appattempts" ->
          ok(
              "appAttempts",
              Json.listOf(
                  "appAttempt",
                  cluster.containers(caller, app).stream()
                      .filter(each -> Asks.isMaster(each.container()))
                      .map(each -> AppJson.attempt(app, each))
                      .toList()));
      case "GET attempt's containers" ->
          ok("container", containers(caller, app, ApplicationAttemptId.fromString(path.get(3))));
      default -> throw unsupported(request);
    };
  }

  private List<Json> containers(Caller caller, YarnApp app, ApplicationAttemptId attempt) {
    return cluster.containers(caller, app).stream()
        .filter(each -> Asks.attemptOf(each.container()) == attempt.getAttemptId())
        .map(each -> AppJson.container(app, each))
        .toList();
  }

  private Json nodes(Set<NodeState> states) {
    return Json.listOf(
        "node",
        cluster.nodes().stream()
            .filter(node -> states.isEmpty() || states.contains(node.state()))
            .map(ClusterJson::of)
            .toList());
  }

  private Json apps(Query query) {
    long limit = query.number("limit", Long.MAX_VALUE);
    if (limit < 1) {
      throw Refusal.invalid("limit value must be greater than 0");
    }
    Set<String> queues =
        query.all("queue").stream()
            .map(
                name ->
                    cluster
                        .queue(name)
                        .orElseThrow(() -> Refusal.invalid("Unknown queue: " + name))
                        .name())
            .collect(toSet());
    Set<YarnApplicationState> states =
        new HashSet<>(query.states("states", YarnApplicationState.class, "application-state"));
    states.addAll(query.states("state", YarnApplicationState.class, "application-state"));
    Set<FinalApplicationStatus> ends =
        query.states("finalStatus", FinalApplicationStatus.class, "finalStatus");
    AppFilter filter =
        new AppFilter(
            states,
            query.all("applicationTypes"),
            query.all("applicationTags"),
            query.all("user"),
            queues,
            query.one("name"),
            query.span("startedTime"),
            query.span("finishedTime"));
    Resources capacity = YarnCluster.capacityOf(cluster.nodes());
    return Json.listOf(
        "app",
        cluster.apps().stream()
            .filter(filter)
            .filter(app -> ends.isEmpty() || ends.contains(app.finalStatus()))
            .limit(limit)
            .map(app -> AppJson.of(app, capacity))
            .toList());
  }

  private Json statistics(Query query) {
    Set<YarnApplicationState> states =
        query.states("states", YarnApplicationState.class, "application-state");
    Set<String> types = query.all("applicationTypes");
    List<YarnApp> apps = cluster.apps();
    List<Json> items = new ArrayList<>();
    for (YarnApplicationState state :
        states.isEmpty() ? EnumSet.allOf(YarnApplicationState.class) : states) {
      for (String type : types.isEmpty() ? Set.of("*") : types) {
        items.add(
            Json.of("state", state)
                .with("type", type.toLowerCase(Locale.ROOT))
                .with(
                    "count",
                    apps.stream()
                        .filter(
                            app ->
                                app.state() == state
                                    && (types.isEmpty() || app.type().equalsIgnoreCase(type)))
                        .count()));
      }
    }
    return Json.of("statItem", items);
  }

  private Reply submit(Request request) throws IOException {
    ApplicationSubmissionContext context = SubmissionJson.read(bodyOf(request));
    cluster.submit(request.token().caller(), context);
    return new Reply(202, BASE + "/apps/" + context.getApplicationId(), null);
  }

  /** A kill is final as soon as it is answered, so there is never a 202. */
  private Reply kill(Caller caller, YarnApp app, String target) {
    if (!target.equals("KILLED")) {
      throw Refusal.invalid("Only 'KILLED' is allowed as a target state.");
    }
    cluster.kill(caller, app);
    return ok("state", cluster.app(app.id()).state());
  }

  private static String badRequestIfUnknown(Supplier<String> change) {
    try {
      return change.get();
    } catch (Refusal refusal) {
      throw refusal.kind() == Refusal.Kind.NOT_FOUND
          ? Refusal.invalid(refusal.getMessage())
          : refusal;
    }
  }

  private static Value field(Request request, String name) {
    return bodyOf(request).section(name).require(name);
  }

  private static Value bodyOf(Request request) {
    return Documents.parse("request.json", request.body().getBytes(UTF_8));
  }

  private static Reply ok(String name, Object value) {
    return new Reply(200, null, Json.of(name, value));
  }

  private static Refusal unsupported(Request request) {
    return Refusal.notFound("Weft does not support " + request.method() + " " + request.path());
  }

  private static Reply error(Refusal.Kind kind, String message) {
    String exception =
        switch (kind) {
          case NOT_FOUND -> "org.apache.hadoop.yarn.webapp.NotFoundException";
          case FORBIDDEN, UNAUTHENTICATED -> "org.apache.hadoop.yarn.webapp.ForbiddenException";
          case INVALID, TOO_LARGE, CONFLICT -> "org.apache.hadoop.yarn.webapp.BadRequestException";
          case UNAVAILABLE, THROTTLED, FAILED -> YarnException.class.getName();
        };
    int status =
        switch (kind) {
          case NOT_FOUND -> 404;
          case FORBIDDEN, UNAUTHENTICATED -> 403;
          case INVALID, TOO_LARGE, CONFLICT -> 400;
          case THROTTLED -> 429;
          case UNAVAILABLE, FAILED -> 503;
        };
    return new Reply(
        status,
        null,
        Json.of(
            "RemoteException",
            Json.of("exception", StringUtils.substringAfterLast(exception, '.'))
                .with("message", message)
                .with("javaClassName", exception)));
  }
}
