<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" tiledversion="1.10.2" name="village" tilewidth="32" tileheight="32" tilecount="18" columns="18">
 <image source="../tiles/square.png" width="576" height="32"/>
 <tile id="0">
  <properties>
   <property name="cost" type="int" value="2"/>
  </properties>
 </tile>
 <tile id="1">
  <properties>
   <property name="cost" type="int" value="2"/>
  </properties>
 </tile>
 <tile id="2">
  <properties>
   <property name="cost" type="int" value="2"/>
  </properties>
 </tile>
 <tile id="3">
  <properties>
   <property name="cost" type="int" value="1"/>
  </properties>
 </tile>
 <tile id="4">
  <properties>
   <property name="cost" type="int" value="5"/>
  </properties>
 </tile>
 <tile id="5">
  <properties>
   <property name="blocked" type="bool" value="true"/>
  </properties>
 </tile>
 <tile id="6">
  <properties>
   <property name="cost" type="int" value="1"/>
  </properties>
 </tile>
 <tile id="10">
  <properties>
   <property name="cost" type="int" value="8"/>
  </properties>
 </tile>
 <tile id="11">
  <properties>
   <property name="cost" type="int" value="2"/>
  </properties>
 </tile>
</tileset>
