"""The keys of each platform's file that set nothing on a kubelet, by the path above them. Any other key is in doubt."""

OBJECT = {"": "apiVersion kind metadata status"}

# Whole documents that often share a file with the settings.
KINDS = """
Namespace ServiceAccount Role RoleBinding ClusterRole ClusterRoleBinding MachineConfigPool MachineDeployment
MachineHealthCheck ClusterConfiguration KubeProxyConfiguration HostnameConfig
"""

OPENSHIFT = {"spec": "machineConfigPoolSelector logLevel tlsSecurityProfile"}
KARPENTER = {
    "spec": """amiFamily amiSelectorTerms associatePublicIPAddress blockDeviceMappings capacityReservationSelectorTerms
    connectionTracking context detailedMonitoring instanceProfile instanceStorePolicy ipPrefixCount metadataOptions
    networkInterfaces placementGroupSelector role securityGroupSelectorTerms subnetSelectorTerms tags"""
}
NODE_POOL = {
    "spec": "disruption limits weight replicas template.metadata",
    "spec.template.spec": "nodeClassRef requirements taints startupTaints expireAfter terminationGracePeriod",
}
NODEADM = {"spec": "cluster hybrid instance.localStorage instance.network"}
EKSCTL = {
    "": """accessConfig addons addonsConfig autoModeConfig availabilityZones capabilities cloudWatch fargateProfiles
    controlPlaneScalingConfig gitops iam iamIdentityMappings identityProviders karpenter kubernetesNetworkConfig
    localZones outpost privateCluster remoteNetworkConfig secretsEncryption upgradePolicy vpc zonalShiftConfig""",
    "*odeGroups.*": """additionalVolumes ami amiFamily asg* availabilityZones capacityReservation clusterDNS cpuCredits
    classicLoadBalancerNames desiredCapacity disable*IMDS* ebsOptimized efaEnabled enableDetailedMonitoring iam
    instance* labels localZones maxInstanceLifetime maxSize minSize name nodeRepairConfig outpostARN placement
    privateNetworking propagateASGTags releaseVersion securityGroups spot ssh subnets tags taints targetGroupARNs
    updateConfig volume*""",
}
TALOS = {
    "": "version debug persist cluster image clusterDNS defaultRuntimeSeccompProfileEnabled",
    "machine": """type token ca acceptedCAs certSANs network install time registries features logging nodeLabels
    nodeAnnotations nodeTaints sysctls.net* sysctls.fs*""",
    "machine.kubelet": """image clusterDNS nodeIP registerWithFQDN defaultRuntimeSeccompProfileEnabled extraMounts
    disableManifestsDirectory credentialProviderConfig""",
}
KOPS = {
    "spec": """api authorization channel cloudConfig cloudLabels cloudProvider configBase dnsZone etcdClusters iam
    kubeAPIServer kubeControllerManager kubeDNS kubeProxy kubeScheduler kubernetesApiAccess kubernetesVersion
    masterPublicName networkCIDR networkID networking nonMasqueradeCIDR sshAccess sshKeyName subnets topology image
    machineType manager maxSize minSize mixedInstancesPolicy nodeLabels role rootVolume* taints zones
    instanceMetadata""",
    "spec.*ubelet": "anonymousAuth authenticationTokenWebhook authorizationMode",
}
KUBEADM = """
bootstrapTokens caCertPath certificateKey controlPlane discovery localAPIEndpoint skipPhases timeouts
nodeRegistration.name nodeRegistration.criSocket nodeRegistration.taints nodeRegistration.ignorePreflightErrors
nodeRegistration.imagePull*
"""
CLUSTER_API = "clusterConfiguration format ntp users verbosity"
CLUSTER_API_OBJECT = {"spec": "machineTemplate remediation* replicas rollout* version template.metadata"}
K3S = {
    "": """advertise-* agent-token* bind-address cloud-provider-name cluster-* cni datastore-* debug disable disable-*
    embedded-registry etcd-* flannel-* https-listen-port kube-apiserver-arg kube-controller-manager-arg kube-proxy-arg
    kube-scheduler-arg node-external-ip node-ip node-label* node-name node-taint* private-registry secrets-encryption
    server service-* system-default-registry tls-san* token* write-kubeconfig*"""
}
BOTTLEROCKET = {
    "": "enableAdminContainer",
    "settings": "aws container-registry dns host-containers metrics motd network ntp pki updates kernel.sysctl.net*",
    "settings.kubernetes": """allowed-unsafe-sysctls api-server authentication-mode bootstrap-token cloud-provider
    cluster-* credential-providers event-* hostname-override* kube-api-* log-level node-ip node-labels node-taints
    provider-id registry-* seccomp-default server-* shutdown-grace-period*""",
}
GKE = {
    "kubeletConfig": """allowedUnsafeSysctls containerLogMaxWorkers containerLogMonitorInterval crashLoopBackOff
    insecureKubeletReadonlyPortEnabled maxParallelImagePulls shutdownGracePeriod*""",
    "linuxConfig.sysctl": "net* fs*",
}
AKS = {"": "allowedUnsafeSysctls seccompDefault"}
