package io.weft.yarn.rpc;

import static java.util.Objects.requireNonNull;
import static java.util.Objects.requireNonNullElse;
import static java.util.stream.Collectors.toSet;

import io.vertx.core.Future;
import io.weft.api.AppId;
import io.weft.api.ClusterNode;
import io.weft.api.Container;
import io.weft.api.Outcome;
import io.weft.api.Refusal;
import io.weft.api.Resources;
import io.weft.yarn.cluster.FinalStatuses;
import io.weft.yarn.cluster.Masters;
import io.weft.yarn.cluster.TokenSigners;
import io.weft.yarn.cluster.Waits;
import io.weft.yarn.cluster.YarnApp;
import io.weft.yarn.cluster.YarnCluster;
import io.weft.yarn.cluster.YarnRecords;
import io.weft.yarn.master.Allocate;
import io.weft.yarn.master.Asks;
import io.weft.yarn.master.Demand;
import io.weft.yarn.master.YarnCheckpoint;
import io.weft.yarn.master.YarnMaster;
import io.weft.yarn.shared.Payload;
import io.weft.yarn.shared.TokenSigner;
import java.io.IOException;
import java.time.Duration;
import java.util.ArrayList;
import java.util.EnumSet;
import java.util.List;
import java.util.Map;
import java.util.Set;
import org.apache.commons.lang3.StringUtils;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateRequest;
import org.apache.hadoop.yarn.api.protocolrecords.AllocateResponse;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.FinishApplicationMasterResponse;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterRequest;
import org.apache.hadoop.yarn.api.protocolrecords.RegisterApplicationMasterResponse;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ContainerId;
import org.apache.hadoop.yarn.api.records.ExecutionType;
import org.apache.hadoop.yarn.api.records.ExecutionTypeRequest;
import org.apache.hadoop.yarn.api.records.NMToken;
import org.apache.hadoop.yarn.api.records.NodeId;
import org.apache.hadoop.yarn.api.records.NodeReport;
import org.apache.hadoop.yarn.api.records.NodeState;
import org.apache.hadoop.yarn.api.records.PreemptionContainer;
import org.apache.hadoop.yarn.api.records.PreemptionContract;
import org.apache.hadoop.yarn.api.records.PreemptionMessage;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.api.records.ResourceBlacklistRequest;
import org.apache.hadoop.yarn.api.records.ResourceRequest;
import org.apache.hadoop.yarn.api.records.StrictPreemptionContract;
import org.apache.hadoop.yarn.exceptions.ApplicationAttemptNotFoundException;
import org.apache.hadoop.yarn.exceptions.ApplicationMasterNotRegisteredException;
import org.apache.hadoop.yarn.exceptions.InvalidApplicationMasterRequestException;
import org.apache.hadoop.yarn.exceptions.InvalidResourceRequestException;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.proto.YarnServiceProtos;
import org.apache.hadoop.yarn.security.AMRMTokenIdentifier;
import org.apache.hadoop.yarn.security.ContainerTokenIdentifier;
import org.apache.hadoop.yarn.security.NMTokenIdentifier;
import org.apache.hadoop.yarn.util.resource.ResourceUtils;
import org.jspecify.annotations.Nullable;

/** YARN's protocol for masters. A master's token says which attempt of which app it is. */
public final class MasterService {
  /** A grant that is not launched ends sooner by itself. */
  private static final Duration TOKEN_LIFE = Duration.ofMinutes(10);

  private interface Call<T> {
    Future<T> on(YarnMaster master, int attempt);
  }

  private final YarnCluster cluster;
  private final Masters masters;
  private final TokenSigners signers;

  public MasterService(YarnCluster cluster, Masters masters, TokenSigners signers) {
    this.cluster = cluster;
    this.masters = masters;
    this.signers = signers;
  }

  public RegisterApplicationMasterResponse registerApplicationMaster(
      RegisterApplicationMasterRequest request) throws IOException, YarnException {
    if (!request.getPlacementConstraints().isEmpty()) {
      throw new YarnException("Weft does not support placementConstraints");
    }
    YarnCheckpoint.Presence presence =
        new YarnCheckpoint.Presence(
            StringUtils.left(StringUtils.defaultString(request.getHost()), 300),
            request.getRpcPort(),
            StringUtils.left(StringUtils.defaultString(request.getTrackingUrl()), 2000));
    Allocate.Answer answer = call((master, attempt) -> master.register(attempt, presence));
    YarnApp app = cluster.app(caller().getApplicationAttemptId().getApplicationId());
    RegisterApplicationMasterResponse response =
        RegisterApplicationMasterResponse.newInstance(
            null,
            YarnRecords.of(cluster.largestContainer()),
            Map.of(),
            null,
            containers(answer, app.report().user()),
            app.report().queue(),
            nodeTokens(answer, app.report().user()));
    response.setSchedulerResourceTypes(
        EnumSet.of(
            YarnServiceProtos.SchedulerResourceTypes.MEMORY,
            YarnServiceProtos.SchedulerResourceTypes.CPU));
    response.setResourceTypes(ResourceUtils.getResourcesTypeInfo());
    return response;
  }

  public AllocateResponse allocate(AllocateRequest request) throws IOException, YarnException {
    Allocate.Beat beat = beatOf(request);
    Allocate.Answer answer = call((master, attempt) -> master.allocate(attempt, beat));
    ApplicationId app = caller().getApplicationAttemptId().getApplicationId();
    String user =
        answer.granted().isEmpty()
            ? ""
            : Waits.on(masters.of(new AppId(caller().getKeyId()))).launches().user();
    int nodes =
        (int)
            answer.nodes().values().stream()
                .filter(
                    node ->
                        node.state() != ClusterNode.State.LOST
                            && node.nodeServices().containsKey(Payload.SERVICE))
                .count();
    return AllocateResponse.newInstance(
        answer.responseId(),
        answer.completed().stream().map(end -> YarnRecords.statusOf(app, end)).toList(),
        containers(answer, user),
        answer.changedNodes().stream().map(MasterService::reportOf).toList(),
        YarnRecords.of(answer.headroom()),
        null,
        nodes,
        preemption(app, answer.doomed()),
        nodeTokens(answer, user));
  }

  public FinishApplicationMasterResponse finishApplicationMaster(
      FinishApplicationMasterRequest request) throws IOException, YarnException {
    Outcome verdict =
        FinalStatuses.of(request.getFinalApplicationStatus(), request.getDiagnostics());
    call((master, attempt) -> master.unregister(attempt, verdict));
    return FinishApplicationMasterResponse.newInstance(true);
  }

  private <T> T call(Call<T> call) throws IOException, YarnException {
    AMRMTokenIdentifier caller = caller();
    try {
      return Waits.on(
          masters
              .of(new AppId(caller.getKeyId()))
              .compose(
                  hosted ->
                      hosted.call(
                          master ->
                              call.on(master, caller.getApplicationAttemptId().getAttemptId()))));
    } catch (YarnMaster.NotRegistered e) {
      throw new ApplicationMasterNotRegisteredException(
          caller.getApplicationAttemptId() + " has not registered with this ResourceManager");
    } catch (Refusal refusal) {
      switch (refusal.kind()) {
        case NOT_FOUND -> throw new ApplicationAttemptNotFoundException(refusal.getMessage());
        case INVALID -> throw new InvalidApplicationMasterRequestException(refusal.getMessage());
        default -> throw refusal;
      }
    }
  }

  private Allocate.Beat beatOf(AllocateRequest request) throws YarnException {
    if (!request.getUpdateRequests().isEmpty() || !request.getSchedulingRequests().isEmpty()) {
      throw new YarnException(
          "Weft does not support "
              + (request.getUpdateRequests().isEmpty() ? "schedulingRequests" : "updateRequests"));
    }
    List<Demand.Row> rows = new ArrayList<>();
    Resources largest =
        request.getAskList().isEmpty() ? Resources.NONE : cluster.largestContainer();
    for (ResourceRequest ask : request.getAskList()) {
      rows.add(rowOf(ask, largest));
    }
    ResourceBlacklistRequest blacklist =
        requireNonNullElse(
            request.getResourceBlacklistRequest(),
            ResourceBlacklistRequest.newInstance(List.of(), List.of()));
    return new Allocate.Beat(
        request.getResponseId(),
        request.getProgress(),
        rows,
        request.getReleaseList().stream().map(ContainerId::getContainerId).toList(),
        blacklist.getBlacklistAdditions(),
        blacklist.getBlacklistRemovals());
  }

  private static Demand.Row rowOf(ResourceRequest ask, Resources largest)
      throws InvalidResourceRequestException {
    try {
      Resources size = YarnRecords.of(ask.getCapability());
      YarnCluster.requireFits(size, largest);
      if (ask.getNumContainers() > 0 && !ask.getRelaxLocality()) {
        throw Refusal.invalid("Weft does not support relaxLocality=false; use a node label");
      }
      ExecutionTypeRequest execution = ask.getExecutionTypeRequest();
      if (execution != null
          && execution.getExecutionType() == ExecutionType.OPPORTUNISTIC
          && execution.getEnforceExecutionType()) {
        throw Refusal.invalid("Weft does not support OPPORTUNISTIC containers");
      }
      return new Demand.Row(
          new Demand.Kind(ask.getPriority().getPriority(), ask.getAllocationRequestId(), size),
          ask.getResourceName(),
          ask.getNumContainers(),
          StringUtils.defaultString(ask.getNodeLabelExpression()));
    } catch (Refusal refusal) {
      throw new InvalidResourceRequestException(refusal.getMessage());
    }
  }

  private List<org.apache.hadoop.yarn.api.records.Container> containers(
      Allocate.Answer answer, String user) throws IOException {
    AMRMTokenIdentifier caller = caller();
    return answer.granted().stream()
        .map(
            granted -> {
              ContainerId id =
                  YarnRecords.idOf(caller.getApplicationAttemptId().getApplicationId(), granted);
              NodeId node = idOf(answer, granted.node());
              Resource size = YarnRecords.of(granted.resources());
              Priority priority = Priority.newInstance(Asks.priorityOf(granted));
              ContainerTokenIdentifier identifier =
                  new ContainerTokenIdentifier(
                      id,
                      node.toString(),
                      user,
                      size,
                      granted.grantedAtMillis() + TOKEN_LIFE.toMillis(),
                      caller.getKeyId(),
                      id.getApplicationAttemptId().getApplicationId().getClusterTimestamp(),
                      priority,
                      granted.grantedAtMillis());
              var container =
                  org.apache.hadoop.yarn.api.records.Container.newInstance(
                      id,
                      node,
                      node.toString(),
                      size,
                      priority,
                      signers.containers().issueRecord(identifier, node.toString()));
              container.setAllocationRequestId(Asks.requestIdOf(granted));
              return container;
            })
        .toList();
  }

  private List<NMToken> nodeTokens(Allocate.Answer answer, String user) throws IOException {
    AMRMTokenIdentifier caller = caller();
    return answer.introduced().stream()
        .map(node -> idOf(answer, node))
        .map(
            node ->
                NMToken.newInstance(
                    node,
                    signers
                        .nodes()
                        .issueRecord(
                            new NMTokenIdentifier(
                                caller.getApplicationAttemptId(), node, user, caller.getKeyId()),
                            node.toString())))
        .toList();
  }

  private static @Nullable PreemptionMessage preemption(ApplicationId app, List<Container> doomed) {
    Set<PreemptionContainer> containers =
        doomed.stream()
            .map(each -> PreemptionContainer.newInstance(YarnRecords.idOf(app, each)))
            .collect(toSet());
    return doomed.isEmpty()
        ? null
        : PreemptionMessage.newInstance(
            StrictPreemptionContract.newInstance(containers),
            PreemptionContract.newInstance(List.of(), containers));
  }

  private static NodeReport reportOf(ClusterNode node) {
    NodeId id = YarnRecords.idOf(node.id(), node.nodeServices());
    NodeState state =
        switch (node.state()) {
          case UP -> NodeState.RUNNING;
          case DRAINING -> NodeState.DECOMMISSIONING;
          case LOST -> NodeState.LOST;
        };
    return NodeReport.newInstance(
        id,
        state,
        id.toString(),
        Asks.rackOf(node.rack()),
        null,
        YarnRecords.of(node.capacity()),
        0,
        "",
        System.currentTimeMillis());
  }

  private static NodeId idOf(Allocate.Answer answer, String node) {
    return YarnRecords.idOf(node, requireNonNull(answer.nodes().get(node)).nodeServices());
  }

  private static AMRMTokenIdentifier caller() throws IOException {
    return TokenSigner.ofCaller(AMRMTokenIdentifier.class).orElseThrow();
  }
}
