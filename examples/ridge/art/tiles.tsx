<?xml version="1.0" encoding="UTF-8"?>
<tileset version="1.10" name="tiles" tilewidth="16" tileheight="16" tilecount="12" columns="6">
 <image source="tiles.png" width="96" height="32"/>
 <tile id="6">
  <properties>
   <property name="collision" type="int" value="1"/>
  </properties>
 </tile>
 <tile id="7">
  <properties>
   <property name="collision" type="int" value="1"/>
  </properties>
 </tile>
 <tile id="8">
  <properties>
   <property name="collision" type="int" value="1"/>
  </properties>
 </tile>
 <tile id="9">
  <properties>
   <property name="collision" type="int" value="2"/>
  </properties>
 </tile>
 <tile id="10">
  <properties>
   <property name="collision" type="int" value="3"/>
  </properties>
 </tile>
 <tile id="11">
  <properties>
   <property name="collision" type="int" value="3"/>
  </properties>
 </tile>
</tileset>
