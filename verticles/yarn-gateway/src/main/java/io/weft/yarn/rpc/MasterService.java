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
import io.weft.yarn.cluster.Blocking;
import io.weft.yarn.cluster.FinalStatuses;
import io.weft.yarn.cluster.Masters;
import io.weft.yarn.cluster.TokenSigners;
import io.weft.yarn.cluster.YarnApp;
import io.weft.yarn.cluster.YarnCluster;
import io.weft.yarn.cluster.YarnRecords;
import io.weft.yarn.master.Allocate;
import io.weft.yarn.master.Asks;
import io.weft.yarn.master.Demand;
import io.weft.yarn.master.NotRegisteredException;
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

/**
 * Handles YARN's protocol for AMs. An AM's token names its app and its application attempt. {@code
 * Endpoint} finds each method by its name.
 */
public final class MasterService {
  /** The life of a container token. A grant that is not launched ends sooner anyway. */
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
    YarnCheckpoint.Registration registration =
        new YarnCheckpoint.Registration(
            StringUtils.left(StringUtils.defaultString(request.getHost()), 300),
            request.getRpcPort(),
            StringUtils.left(StringUtils.defaultString(request.getTrackingUrl()), 2000));
    Allocate.Response allocation =
        call((master, attempt) -> master.register(attempt, registration));
    YarnApp app = cluster.app(caller().getApplicationAttemptId().getApplicationId());
    RegisterApplicationMasterResponse response =
        RegisterApplicationMasterResponse.newInstance(
            null,
            YarnRecords.of(cluster.largestContainer()),
            Map.of(),
            null,
            containers(allocation, app.report().user()),
            app.report().queue(),
            nodeTokens(allocation, app.report().user()));
    response.setSchedulerResourceTypes(
        EnumSet.of(
            YarnServiceProtos.SchedulerResourceTypes.MEMORY,
            YarnServiceProtos.SchedulerResourceTypes.CPU));
    response.setResourceTypes(ResourceUtils.getResourcesTypeInfo());
    return response;
  }

  public AllocateResponse allocate(AllocateRequest request) throws IOException, YarnException {
    Allocate.Request translated = requestOf(request);
    Allocate.Response allocation = call((master, attempt) -> master.allocate(attempt, translated));
    ApplicationId app = caller().getApplicationAttemptId().getApplicationId();
    String user =
        allocation.granted().isEmpty()
            ? ""
            : Blocking.await(masters.of(new AppId(caller().getKeyId()))).translator().user();
    int nodes =
        (int)
            allocation.nodes().values().stream()
                .filter(
                    node ->
                        node.state() != ClusterNode.State.LOST
                            && node.nodeServices().containsKey(Payload.SERVICE))
                .count();
    return AllocateResponse.newInstance(
        allocation.responseId(),
        allocation.completed().stream().map(end -> YarnRecords.statusOf(app, end)).toList(),
        containers(allocation, user),
        allocation.changedNodes().stream().map(MasterService::reportOf).toList(),
        YarnRecords.of(allocation.headroom()),
        null,
        nodes,
        preemption(app, allocation.toPreempt()),
        nodeTokens(allocation, user));
  }

  public FinishApplicationMasterResponse finishApplicationMaster(
      FinishApplicationMasterRequest request) throws IOException, YarnException {
    Outcome outcome =
        FinalStatuses.of(request.getFinalApplicationStatus(), request.getDiagnostics());
    call((master, attempt) -> master.unregister(attempt, outcome));
    return FinishApplicationMasterResponse.newInstance(true);
  }

  private <T> T call(Call<T> call) throws IOException, YarnException {
    AMRMTokenIdentifier caller = caller();
    try {
      return Blocking.await(
          masters
              .of(new AppId(caller.getKeyId()))
              .compose(
                  hosted ->
                      hosted.call(
                          master ->
                              call.on(master, caller.getApplicationAttemptId().getAttemptId()))));
    } catch (NotRegisteredException e) {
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

  private Allocate.Request requestOf(AllocateRequest request) throws YarnException {
    if (!request.getUpdateRequests().isEmpty() || !request.getSchedulingRequests().isEmpty()) {
      throw new YarnException(
          "Weft does not support "
              + (request.getUpdateRequests().isEmpty() ? "schedulingRequests" : "updateRequests"));
    }
    List<Demand.Request> resourceRequests = new ArrayList<>();
    Resources largest =
        request.getAskList().isEmpty() ? Resources.NONE : cluster.largestContainer();
    for (ResourceRequest ask : request.getAskList()) {
      resourceRequests.add(resourceRequestOf(ask, largest));
    }
    ResourceBlacklistRequest blacklist =
        requireNonNullElse(
            request.getResourceBlacklistRequest(),
            ResourceBlacklistRequest.newInstance(List.of(), List.of()));
    return new Allocate.Request(
        request.getResponseId(),
        request.getProgress(),
        resourceRequests,
        request.getReleaseList().stream().map(ContainerId::getContainerId).toList(),
        blacklist.getBlacklistAdditions(),
        blacklist.getBlacklistRemovals());
  }

  private static Demand.Request resourceRequestOf(ResourceRequest ask, Resources largest)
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
      return new Demand.Request(
          new Demand.Key(ask.getPriority().getPriority(), ask.getAllocationRequestId(), size),
          ask.getResourceName(),
          ask.getNumContainers(),
          StringUtils.defaultString(ask.getNodeLabelExpression()));
    } catch (Refusal refusal) {
      throw new InvalidResourceRequestException(refusal.getMessage());
    }
  }

  private List<org.apache.hadoop.yarn.api.records.Container> containers(
      Allocate.Response allocation, String user) throws IOException {
    AMRMTokenIdentifier caller = caller();
    return allocation.granted().stream()
        .map(
            granted -> {
              ContainerId id =
                  YarnRecords.idOf(caller.getApplicationAttemptId().getApplicationId(), granted);
              NodeId node = idOf(allocation, granted.node());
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

  private List<NMToken> nodeTokens(Allocate.Response allocation, String user) throws IOException {
    AMRMTokenIdentifier caller = caller();
    return allocation.newNodes().stream()
        .map(node -> idOf(allocation, node))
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

  private static @Nullable PreemptionMessage preemption(
      ApplicationId app, List<Container> toPreempt) {
    Set<PreemptionContainer> containers =
        toPreempt.stream()
            .map(each -> PreemptionContainer.newInstance(YarnRecords.idOf(app, each)))
            .collect(toSet());
    return toPreempt.isEmpty()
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

  private static NodeId idOf(Allocate.Response allocation, String node) {
    return YarnRecords.idOf(node, requireNonNull(allocation.nodes().get(node)).nodeServices());
  }

  private static AMRMTokenIdentifier caller() throws IOException {
    return TokenSigner.ofCaller(AMRMTokenIdentifier.class).orElseThrow();
  }
}
