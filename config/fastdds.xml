<?xml version="1.0" encoding="UTF-8"?>
<!-- Room in shared memory for large images: the default segment of 512 kB holds less than one. UDP stays, for
     other hosts. The nodes use this by themselves. Give it to the camera driver too:
       export FASTRTPS_DEFAULT_PROFILES_FILE=$(ros2 pkg prefix eea_perception)/share/eea_perception/config/fastdds.xml -->
<dds xmlns="http://www.eprosima.com/XMLSchemas/fastRTPS_Profiles">
  <profiles>
    <transport_descriptors>
      <transport_descriptor>
        <transport_id>large_shared_memory</transport_id>
        <type>SHM</type>
        <segment_size>33554432</segment_size>
        <port_queue_capacity>2048</port_queue_capacity>
      </transport_descriptor>
      <transport_descriptor>
        <transport_id>udp</transport_id>
        <type>UDPv4</type>
      </transport_descriptor>
    </transport_descriptors>
    <participant profile_name="large_images" is_default_profile="true">
      <rtps>
        <userTransports>
          <transport_id>large_shared_memory</transport_id>
          <transport_id>udp</transport_id>
        </userTransports>
        <useBuiltinTransports>false</useBuiltinTransports>
      </rtps>
    </participant>
  </profiles>
</dds>
