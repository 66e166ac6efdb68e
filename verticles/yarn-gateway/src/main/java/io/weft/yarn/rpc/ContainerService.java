package io.weft.yarn.rpc;

import static java.util.Objects.requireNonNull;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.Container;
import io.weft.api.Refusal;
import io.weft.yarn.cluster.Blocking;
import io.weft.yarn.cluster.LaunchTranslator;
import io.weft.yarn.cluster.Masters;
import io.weft.yarn.cluster.TokenSigners;
import io.weft.yarn.cluster.YarnCluster;
import io.weft.yarn.cluster.YarnRecords;
import io.weft.yarn.master.Completion;
import io.weft.yarn.master.YarnMaster;
import io.weft.yarn.shared.NodeCall;
import java.io.IOException;
import java.util.ArrayList;
import java.util.Collection;
import java.util.HashMap;
import java.util.LinkedHashMap;
import java.util.List;
import java.util.Map;
import java.util.Optional;
import java.util.function.Function;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerStatusesRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetContainerStatusesResponse;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainerRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StartContainersResponse;
import org.apache.hadoop.yarn.api.protocolrecords.StopContainersRequest;
import org.apache.hadoop.yarn.api.protocolrecords.StopContainersResponse;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.GetContainerStatusesRequestPBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.GetContainerStatusesResponsePBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.StartContainersRequestPBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.StartContainersResponsePBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.StopContainersRequestPBImpl;
import org.apache.hadoop.yarn.api.protocolrecords.impl.pb.StopContainersResponsePBImpl;
import org.apache.hadoop.yarn.api.records.ApplicationAttemptId;
import org.apache.hadoop.yarn.api.records.ContainerExitStatus;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.ContainerState;
import org.apache.hadoop.yarn.api.records.ContainerStatus;
import org.apache.hadoop.yarn.api.records.SerializedException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnServiceProtos;

/**
 * Answers the calls of YARN's container protocol, which nodes relay from AMs. The node has already
 * checked the AM's token. These calls block.
 */
public final class ContainerService {
  private final YarnCluster cluster;
  private final Masters masters;
  private final TokenSigners signers;

  public ContainerService(YarnCluster cluster, Masters masters, TokenSigners signers) {
    this.cluster = cluster;
    this.masters = masters;
    this.signers = signers;
  }

  public byte[] answer(String node, NodeCall call) throws IOException {
    CallingMaster master =
        new CallingMaster(
            node,
            new AppId(call.app()),
            Blocking.await(masters.of(new AppId(call.app()))),
            ApplicationAttemptId.fromString(call.attempt()).getAttemptId());
    return switch (call.verb()) {
      case START ->
          ((StartContainersResponsePBImpl)
                  start(
                      master,
                      new StartContainersRequestPBImpl(
                          YarnServiceProtos.StartContainersRequestProto.parseFrom(call.request()))))
              .getProto()
              .toByteArray();
      case STOP ->
          ((StopContainersResponsePBImpl)
                  stop(
                      master,
                      new StopContainersRequestPBImpl(
                          YarnServiceProtos.StopContainersRequestProto.parseFrom(call.request()))))
              .getProto()
              .toByteArray();
      case STATUS ->
          ((GetContainerStatusesResponsePBImpl)
                  statuses(
                      master,
                      new GetContainerStatusesRequestPBImpl(
                          YarnServiceProtos.GetContainerStatusesRequestProto.parseFrom(
                              call.request()))))
              .getProto()
              .toByteArray();
    };
  }

  private record CallingMaster(String node, AppId app, Masters.Hosted hosted, int attempt) {
    <T> T call(Function<YarnMaster, Future<T>> action) {
      return Blocking.await(hosted.call(action));
    }

    /** Finds a container unless it has ended. A container of another app or node is refused. */
    Optional<Container> find(ContainerId id) {
      Optional<Container> found =
          call(master -> Future.succeededFuture(master.worker(attempt, id.getContainerId())));
      if (!id.getApplicationAttemptId().getApplicationId().equals(hosted.translator().id())
          || found.filter(each -> !each.node().equals(node)).isPresent()) {
        throw new Refusal(Refusal.Kind.FORBIDDEN, id + " is not this app's on this node");
      }
      return found;
    }
  }

  private StartContainersResponse start(CallingMaster caller, StartContainersRequest request)
      throws IOException {
    Map<ContainerId, StartContainerRequest> byId = new LinkedHashMap<>();
    for (StartContainerRequest each : request.getStartContainerRequests()) {
      byId.put(signers.containers().verify(each.getContainerToken()).getContainerID(), each);
    }
    Map<ContainerId, SerializedException> failed = new HashMap<>();
    List<ContainerId> started =
        forEachContainer(
            byId.keySet(),
            failed,
            id -> {
              Container worker =
                  caller
                      .find(id)
                      .orElseThrow(
                          () ->
                              Refusal.notFound(
                                  id
                                      + " has ended, or was not launched within a minute of its grant"));
              ContainerLaunchContext context =
                  requireNonNull(byId.get(id)).getContainerLaunchContext();
              caller.call(
                  master ->
                      master.start(
                          worker, node -> caller.hosted().translator().of(context, worker, node)));
              return id;
            });
    return StartContainersResponse.newInstance(Map.of(), started, failed);
  }

  private StopContainersResponse stop(CallingMaster caller, StopContainersRequest request) {
    Map<ContainerId, SerializedException> failed = new HashMap<>();
    List<ContainerId> stopped =
        forEachContainer(
            request.getContainerIds(),
            failed,
            id -> {
              caller
                  .find(id)
                  .ifPresent(
                      worker ->
                          caller.call(
                              master ->
                                  master.stop(id.getContainerId(), Completion.KILLED_BY_MASTER)));
              return id;
            });
    return StopContainersResponse.newInstance(stopped, failed);
  }

  private GetContainerStatusesResponse statuses(
      CallingMaster caller, GetContainerStatusesRequest request) {
    LaunchTranslator app = caller.hosted().translator();
    Map<ContainerId, SerializedException> failed = new HashMap<>();
    List<ContainerStatus> statuses =
        forEachContainer(
            request.getContainerIds(),
            failed,
            id -> {
              caller.find(id);
              Container container =
                  cluster
                      .container(caller.app(), id.getContainerId())
                      .filter(each -> each.node().equals(caller.node()))
                      .orElseThrow(() -> Refusal.notFound(id + " is not on this node"));
              return container.exit() != null
                  ? YarnRecords.statusOf(app.id(), Completion.of(container))
                  : ContainerStatus.newInstance(
                      id,
                      container.pid() == null ? ContainerState.NEW : ContainerState.RUNNING,
                      "",
                      ContainerExitStatus.INVALID);
            });
    return GetContainerStatusesResponse.newInstance(statuses, failed);
  }

  /**
   * Runs an action for each container, and collects the refusals in {@code failed}. Only an outage
   * fails the whole call, which the node then repeats.
   */
  private static <T> List<T> forEachContainer(
      Collection<ContainerId> ids,
      Map<ContainerId, SerializedException> failed,
      Function<ContainerId, T> action) {
    List<T> results = new ArrayList<>();
    for (ContainerId id : ids) {
      try {
        results.add(action.apply(id));
      } catch (Refusal | IllegalArgumentException e) {
        if (e instanceof Refusal refusal && refusal.kind() == Refusal.Kind.UNAVAILABLE) {
          throw refusal;
        }
        failed.put(id, SerializedException.newInstance(new YarnException(e.getMessage())));
      }
    }
    return results;
  }
}
