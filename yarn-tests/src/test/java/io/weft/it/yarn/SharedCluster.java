package io.weft.it.yarn;

import io.weft.it.support.Api;
import io.weft.it.support.Needs;
import io.weft.it.support.Weft;
import java.io.IOException;
import java.nio.file.Path;
import java.security.PrivilegedAction;
import java.util.List;
import java.util.Map;
import org.apache.hadoop.conf.Configuration;
import org.apache.hadoop.net.NetUtils;
import org.apache.hadoop.security.Credentials;
import org.apache.hadoop.security.UserGroupInformation;
import org.apache.hadoop.yarn.api.ApplicationClientProtocol;
import org.apache.hadoop.yarn.api.protocolrecords.GetApplicationReportRequest;
import org.apache.hadoop.yarn.api.protocolrecords.GetNewApplicationRequest;
import org.apache.hadoop.yarn.api.protocolrecords.SubmitApplicationRequest;
import org.apache.hadoop.yarn.api.records.ApplicationId;
import org.apache.hadoop.yarn.api.records.ApplicationReport;
import org.apache.hadoop.yarn.api.records.ApplicationSubmissionContext;
import org.apache.hadoop.yarn.api.records.ContainerLaunchContext;
import org.apache.hadoop.yarn.api.records.Priority;
import org.apache.hadoop.yarn.api.records.Resource;
import org.apache.hadoop.yarn.conf.YarnConfiguration;
import org.apache.hadoop.yarn.exceptions.YarnException;
import org.apache.hadoop.yarn.ipc.YarnRPC;
import org.junit.jupiter.api.extension.AfterAllCallback;
import org.junit.jupiter.api.extension.AfterEachCallback;
import org.junit.jupiter.api.extension.BeforeAllCallback;
import org.junit.jupiter.api.extension.ExtensionContext;

/** One cluster for all tests of a class, with Hadoop's client library in this JVM. */
final class SharedCluster implements BeforeAllCallback, AfterEachCallback, AfterAllCallback {
  static final Resource SMALL = Resource.newInstance(64, 1);

  Weft weft;
  Api api;
  Configuration conf;
  ApplicationClientProtocol client;

  @Override
  public void beforeAll(ExtensionContext context) throws IOException {
    Needs.linux();
    weft = new Weft("weft-yarn-");
    weft.env.put("WEFT_YARN", Site.ADD_ON.toString());
    api = weft.dev("--yarn", "--nodes", "2", "--memory", "1g", "--cpus", "4");
    weft.env.putAll(Site.variablesOf(weft));
    conf = new YarnConfiguration();
    conf.addResource(weft.path("home/hadoop/yarn-site.xml").toUri().toURL());
    client = clientWith(credentialsIn(weft.path("home/hadoop/private/credentials")));
  }

  @Override
  public void afterEach(ExtensionContext context) {
    api.killAll();
  }

  @Override
  public void afterAll(ExtensionContext context) throws IOException {
    weft.close();
  }

  Credentials credentialsIn(Path file) throws IOException {
    return Credentials.readTokenStorageFile(file.toFile(), conf);
  }

  ApplicationClientProtocol clientWith(Credentials credentials) {
    return connect(
        ApplicationClientProtocol.class, conf.get(YarnConfiguration.RM_ADDRESS), credentials);
  }

  /** Without Hadoop's retries. */
  <T> T connect(Class<T> protocol, String address, Credentials credentials) {
    UserGroupInformation user = UserGroupInformation.createRemoteUser("whoever");
    user.addCredentials(credentials);
    return user.doAs(
        (PrivilegedAction<T>)
            () ->
                protocol.cast(
                    YarnRPC.create(conf)
                        .getProxy(protocol, NetUtils.createSocketAddr(address), conf)));
  }

  ApplicationSubmissionContext submission(String command) throws IOException, YarnException {
    ApplicationId id =
        client.getNewApplication(GetNewApplicationRequest.newInstance()).getApplicationId();
    return ApplicationSubmissionContext.newInstance(
        id, "probe", "default", Priority.newInstance(0), launch(command), false, true, 2, SMALL);
  }

  ApplicationId submit(String command) throws IOException, YarnException {
    ApplicationSubmissionContext context = submission(command);
    client.submitApplication(SubmitApplicationRequest.newInstance(context));
    return context.getApplicationId();
  }

  ApplicationReport report(ApplicationId id) throws IOException, YarnException {
    return client
        .getApplicationReport(GetApplicationReportRequest.newInstance(id))
        .getApplicationReport();
  }

  static ContainerLaunchContext launch(String command) {
    return ContainerLaunchContext.newInstance(
        Map.of(), Map.of(), List.of(command), Map.of(), null, Map.of());
  }
}
